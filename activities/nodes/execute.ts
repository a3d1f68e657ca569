import type { NodeContext } from "../../definitions/context.ts";
import type { DeclaredTask } from "../../definitions/task.ts";
import { Refusal } from "../../rules/refusal.ts";
import { durationInWords } from "../../rules/time/words.ts";
import { contextOf } from "./context.ts";
import type { NodeJob, NodeOutcome, NodeServices } from "./contract.ts";
import { messageOf, stackOf } from "./failure.ts";
import { guarded, recordable } from "./guarded-services.ts";
import { toJson } from "./output.ts";
import { GRACE_MS, type NodeCall, type Runner, SUSPENDED } from "./runner.ts";
import { redactJson } from "./secrets.ts";
import { Stopper } from "./stopper.ts";

const MESSAGE_LENGTH = 4000;

const runFunction: Runner<{ run(context: NodeContext): unknown }> = ({ settings, context }) => settings.run(context);

/** By kind. Each is imported on first use, as some bring a database driver. */
const RUNNERS: Record<string, () => Promise<Runner<never>>> = {
  function: async () => runFunction,
  join: async () => () => undefined,
  shell: async () => (await import("./script.ts")).runShell,
  python: async () => (await import("./script.ts")).runPython,
  sql: async () => (await import("./sql/run-sql.ts")).runSql,
  sync: async () => (await import("./sync/run-sync.ts")).runSync,
  http: async () => (await import("./http.ts")).runHttp,
  notify: async () => (await import("./notify.ts")).runNotify,
  branch: async () => (await import("./branch.ts")).runBranch,
  forEach: async () => (await import("./loops.ts")).runForEach,
  while: async () => (await import("./loops.ts")).runWhile,
  invoke: async () => (await import("./invoke.ts")).runInvoke,
  poll: async () => (await import("./poll.ts")).runPoll,
};

/** Makes one attempt at a node. A fault of the node is an outcome, never an exception. */
export async function executeNode(
  task: DeclaredTask,
  job: NodeJob,
  given: NodeServices,
  graceMs = GRACE_MS,
): Promise<NodeOutcome> {
  const stopper = new Stopper(given.signal, job.timeLeftMs, graceMs);
  const { services, close } = guarded(given, job.logLevel, stopper.signal);
  const failed = (message: string, timedOut: boolean): NodeOutcome => ({
    status: "failed",
    error: { message: recordable(message, MESSAGE_LENGTH), timedOut },
  });

  async function attempt(): Promise<NodeOutcome> {
    try {
      const node = task.nodes.get(job.node);
      const runner = await RUNNERS[node?.spec.kind ?? ""]?.();
      if (!node || !runner) throw new Refusal("not-found", `The task "${job.task}" has no node "${job.node}".`);
      const context = await contextOf(task, node.spec, job, services);
      stopper.signal.throwIfAborted();
      const call: NodeCall<unknown> = { ...node, context, job, services, graceMs, seeThrough: stopper.seeThrough };
      return outcomeOf(await runner(call as NodeCall<never>), services);
    } catch (error) {
      if (!stopper.signal.aborted) services.log("error", task.mapStack(stackOf(error)));
      return failed(messageOf(error), false);
    }
  }

  try {
    const outcome = await stopper.waitFor(attempt());
    if (!outcome) {
      services.log("warn", `The node ignored its signal for ${durationInWords(graceMs)}, and may still be running.`);
    }
    // Code that returns early because of its signal has not done its work, so its outcome does not count.
    if (outcome && !stopper.signal.aborted) return outcome;
    if (!stopper.timedOut) return { status: "stopped" };
    const message = `Timed out after ${durationInWords(Math.max(0, job.timeLeftMs ?? 0))}.`;
    services.log("error", message);
    return failed(message, true);
  } finally {
    close();
  }
}

function outcomeOf(result: unknown, services: NodeServices): NodeOutcome {
  if (result === SUSPENDED) return { status: "suspended" };
  if (result === undefined) return { status: "succeeded", output: undefined };
  const json = toJson(result, "output");
  const output = redactJson(json);
  if (output !== json) services.log("warn", "The output held a secret, which was replaced with [redacted].");
  return { status: "succeeded", output };
}
