import { inspect } from "node:util";
import type { DeclaredTask } from "../../definitions/declare/declared.ts";
import type { RetryAdvice } from "../../rules/nodes/attempt.ts";
import { Refusal } from "../../rules/refusal.ts";
import { durationInWords } from "../../rules/time/words.ts";
import { contextOf } from "./context.ts";
import type { NodeJob, NodeOutcome, NodeServices } from "./contract.ts";
import { messageOf, retryAdviceOf, stackOf } from "./failure.ts";
import { guarded, recordable } from "./guarded-services.ts";
import { NodeFailure } from "./node-failure.ts";
import { toJson } from "./output.ts";
import { GRACE_MS, type NodeCall, SUSPENDED } from "./runner.ts";
import {
  hideEnvironment,
  keepSecretsFresh,
  learnSecrets,
  providerFailure,
  refreshSecrets,
  secretsIn,
} from "./secrets.ts";
import { sharesAsked } from "./spread.ts";
import { Stopper } from "./stopper.ts";
import { requestOf } from "./waiting.ts";

const MESSAGE_LENGTH = 4000;

/** Makes one attempt at a node. A fault of the node is an outcome, never an exception. */
export async function executeNode(
  task: DeclaredTask,
  job: NodeJob,
  given: NodeServices,
  graceMs = GRACE_MS,
  onAbandon?: () => void,
): Promise<NodeOutcome> {
  hideEnvironment();
  learnSecrets(job.secrets);
  const stopper = new Stopper(given.signal, job.timeLeftMs, graceMs);
  const { services, close } = guarded(job.aside ? withoutSending(given, job) : given, job.logLevel, stopper.signal);
  const failed = (message: string, timedOut: boolean, retry?: RetryAdvice): NodeOutcome => ({
    status: "failed",
    error: { message: recordable(message, MESSAGE_LENGTH), timedOut },
    retry,
  });

  async function attempt(): Promise<NodeOutcome> {
    try {
      const node = task.nodes.get(job.node);
      if (!node) throw new Refusal("not-found", `The task "${job.task}" has no node "${job.node}".`);
      // The last attempt may have failed because a secret was rotated.
      const [runner] = await Promise.all([node.kind.load(), refreshSecrets(job.attempt > 1)]);
      const trouble = providerFailure();
      if (trouble) services.log("warn", trouble);
      const context = await contextOf(task, node.spec, job, services);
      stopper.signal.throwIfAborted();
      const call: NodeCall<unknown> = {
        ...node,
        context,
        job,
        services,
        graceMs,
        protectFromAbandon: stopper.protectFromAbandon,
      };
      if (job.wait?.isCancelling) {
        if (!runner.cancel) throw new NodeFailure(`The kind "${node.kind.name}" has no cancel.`, { retry: false });
        await runner.cancel(call);
        return outcomeOf(undefined);
      }
      const result = await runner.run(call);
      const wait = requestOf(result);
      if (wait) return { status: "waiting", wait };
      if (result !== SUSPENDED) checkIsCase(result, node.kind.cases?.(node.settings));
      return outcomeOf(result);
    } catch (error) {
      if (!stopper.signal.aborted) services.log("error", task.mapStack(stackOf(error)));
      const failure = failed(messageOf(error), false, retryAdviceOf(error));
      return job.wait && error instanceof NodeFailure ? Object.assign(failure, { endsWait: true }) : failure;
    }
  }

  const stopRefreshing = keepSecretsFresh();
  try {
    const outcome = await stopper.waitFor(attempt());
    if (!outcome) {
      services.log("warn", `The node ignored its signal for ${durationInWords(graceMs)}, and may still be running.`);
      onAbandon?.();
    }
    // A job that was submitted while the node was told to stop must be on record, to be checked or cancelled.
    if (outcome?.status === "waiting") return outcome;
    // Code that returns early because of its signal has not done its work, so its outcome does not count.
    if (outcome && !stopper.signal.aborted) return outcome;
    if (!stopper.timedOut) return { status: "stopped" };
    const message = `Timed out after ${durationInWords(Math.max(0, job.timeLeftMs ?? 0))}.`;
    services.log("error", message);
    return failed(message, true);
  } finally {
    stopRefreshing?.();
    close();
  }
}

/** An event would release other runs, which a run that was made aside must not. */
function withoutSending(services: NodeServices, { logLevel }: NodeJob): NodeServices {
  return {
    ...services,
    async sendEvent({ name }) {
      if (logLevel !== "error") services.log("warn", `Event "${name}" was not sent, as this run was made aside.`);
    },
  };
}

/** A branch that gave anything else would succeed, and every node that follows it would be skipped. */
function checkIsCase(result: unknown, cases: readonly string[] | undefined): void {
  if (!cases || cases.includes(result as string)) return;
  throw new Refusal("invalid", `The node gave ${inspect(result)}, which is not one of its cases.`, {
    fix: `Its kind must return one of ${cases.map((name) => `"${name}"`).join(", ")}.`,
  });
}

function outcomeOf(result: unknown): NodeOutcome {
  if (result === SUSPENDED) return { status: "suspended" };
  const shares = sharesAsked(result);
  if (shares !== undefined) return { status: "spread", shares };
  if (result === undefined) return { status: "succeeded", output: undefined };
  const output = toJson(result, "output");
  return { status: "succeeded", output, secrets: secretsIn(output) };
}
