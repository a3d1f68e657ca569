import {
  contextOfPart,
  fitted,
  type Json,
  messageOf,
  type NodeCall,
  type NodeContext,
  NodeFailure,
  partFailed,
  toJson,
  type Waiting,
  waitFor,
} from "../../../extend.ts";
import type { JobSettings } from "./declare.ts";

/** A check that hangs would hold a worker slot. */
const CHECK_MS = 300_000;

interface State {
  handle: Json;
  /** While checks throw: how long the node had waited at the first of them, and the last error. */
  unreachable?: { fromMs: number; error: string };
}

type Call = NodeCall<JobSettings>;

export async function run(call: Call): Promise<unknown> {
  const { wait } = call.job;
  if (!wait) return submit(call);
  if (wait.answer?.kind === "error") throw new NodeFailure(`The job failed: ${wait.answer.error}`);
  if (wait.answer?.kind === "output") return checkedOutput(call, wait.answer.output);

  const { handle, unreachable } = wait.state as unknown as State;
  let output: unknown;
  try {
    output = await check(call, handle);
  } catch (cause) {
    if (cause instanceof NodeFailure || call.context.signal.aborted) throw cause;
    const error = messageOf(cause).slice(0, 500);
    const fromMs = unreachable?.fromMs ?? wait.waitedMs;
    if (wait.waitedMs - fromMs >= call.settings.unreachableFor)
      throw partFailed("The job could not be checked for as long as unreachableFor allows", cause);
    if (error !== unreachable?.error) call.context.log.warn(`The job could not be checked: ${error}`);
    return waitForJob(call, { handle, unreachable: { fromMs, error } });
  }
  if (output === undefined) return waitForJob(call, { handle });
  // `return state === "DONE"` would otherwise succeed at the first check.
  if (output === false)
    throw new Error("check gave false. Give undefined while the job runs, and its output once it is done.");
  return checkedOutput(call, output);
}

export async function cancel(call: Call): Promise<void> {
  const { handle } = (call.job.wait?.state ?? {}) as unknown as State;
  await call.settings.cancel?.({ ...contextOfJob(call), job: handle });
  call.context.log(`Cancelled ${jobInWords(handle)}.`);
}

async function submit(call: Call): Promise<Waiting> {
  const { settings, services, context } = call;
  const callback = settings.callback ? await services.openCallback() : undefined;
  if (callback?.isLocal && !settings.check) {
    throw new NodeFailure("Only a callback can finish this job, and a run without a server takes none.", {
      fix: "Give the node a check, or replace it.",
      retry: false,
    });
  }
  const given = await settings.submit({ ...contextOfJob(call), callback });
  try {
    if (given === undefined) throw new Error("submit returned nothing. Return the job's id");
    const handle = toJson(given, "The handle");
    const waiting = waitForJob(call, { handle });
    context.log(`Submitted ${jobInWords(handle)}.`);
    return waiting;
  } catch (cause) {
    // Another attempt would submit another job, and lose that one too.
    throw new NodeFailure("The job may be running, but its handle cannot be recorded", { cause, retry: false });
  }
}

async function check(call: Call, handle: Json): Promise<unknown> {
  const tooLong = new AbortController();
  const timer = setTimeout(() => tooLong.abort(new Error(`check took over ${CHECK_MS / 60_000} minutes.`)), CHECK_MS);
  const givenUp = new Promise((_resolve, reject) => {
    tooLong.signal.addEventListener("abort", () => reject(tooLong.signal.reason));
  });
  const signal = AbortSignal.any([call.context.signal, tooLong.signal]);
  let failure: NodeFailure | undefined;
  const fail = (message: string): never => {
    failure ??= new NodeFailure(`The job failed: ${message}`);
    throw failure;
  };
  try {
    const context = { ...contextOfJob(call), signal, job: handle, fail };
    const output = await Promise.race([call.settings.check?.(context), givenUp]);
    // The job has failed even if a `catch` in the check took what `fail` threw.
    if (failure) throw failure;
    return output;
  } catch (cause) {
    throw failure ?? cause;
  } finally {
    clearTimeout(timer);
  }
}

async function checkedOutput({ settings }: Call, output: unknown): Promise<Json> {
  try {
    return toJson(settings.output ? await fitted(settings.output, output, "output") : output, "output");
  } catch (cause) {
    throw new NodeFailure("The job has ended, but its output cannot be used", { cause, retry: false });
  }
}

/** Each attempt is a new job. With the same key, a service would answer a retry with the job that failed. */
function contextOfJob(call: Call): NodeContext {
  return contextOfPart(call, String(call.job.attempt));
}

function waitForJob({ settings }: Call, state: State): Waiting {
  return waitFor(jobInWords(state.handle), {
    delayMs: settings.check && settings.every,
    state,
    note: state.unreachable && `The last check could not reach it: ${state.unreachable.error}`,
    cancellable: settings.cancel !== undefined,
    repeatable: true,
  });
}

function jobInWords(handle: Json): string {
  return `job ${typeof handle === "string" ? handle : JSON.stringify(handle)}`;
}
