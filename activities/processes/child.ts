// The program of a node process. It loads the project, and runs what its worker sends.

import { AsyncLocalStorage } from "node:async_hooks";
import { writeFile } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import type { Compiled } from "../../definitions/compile/compile.ts";
import { loadSnapshot } from "../../definitions/load/evaluate.ts";
import type { DeliveryError } from "../../operations/notices/delivery-error.ts";
import { StopReason } from "../../rules/nodes/stop-reason.ts";
import type { NodeOutcome, NodeServices } from "../nodes/contract.ts";
import { executeNode } from "../nodes/execute.ts";
import { messageOf, stackOf } from "../nodes/failure.ts";
import { recordable } from "../nodes/guarded-services.ts";
import { findMissingVariables } from "../nodes/missing-variables.ts";
import {
  findSecret,
  hideEnvironment,
  hideVariables,
  refreshSecrets,
  secretNames,
  useSecrets,
} from "../nodes/secrets.ts";
import { redactOutput, whileLoading } from "./child-output.ts";
import { receiveAnswer, remoteServices } from "./child-services.ts";
import { type Source, type ToChild, type ToWorker, toSent, type Work } from "./messages.ts";

const sendToWorker = (process.send as NonNullable<typeof process.send>).bind(process);
// Libraries take `process.send` as a sign that they run under a process manager, and would talk to the worker.
process.send = undefined;
// A failure to send means that the worker has gone, and so this process is about to.
const send = (message: ToWorker): void => void sendToWorker(message, undefined, undefined, () => {});

const running = new Map<number, AbortController>();
/** The node that the running code belongs to, also in its callbacks and timers. */
const currentNode = new AsyncLocalStorage<{ id: number; onStrayError(error: unknown): void }>();
let code: Compiled | undefined;
let timersAtStart = 0;

function countTimers(): number {
  return process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
}

function shownStack(error: unknown): string {
  const [task] = code?.tasks.values() ?? [];
  return recordable(task?.mapStack(stackOf(error)) ?? stackOf(error));
}

async function load(source: Source): Promise<void> {
  // As in `Cli.load`: otherwise V8 keeps a large project's syntax trees in its old generation.
  setFlagsFromString("--no-allocation-site-pretenuring");
  if ("snapshot" in source) {
    code = await whileLoading("drop", () => loadSnapshot(source.snapshot));
    useSecrets(code.secrets);
    send({ type: "loaded" });
  } else {
    const [{ loadWithSnapshot }, bundler] = await Promise.all([
      import("../../definitions/load/load.ts"),
      import("esbuild"),
    ]);
    const { compiled, snapshot } = await whileLoading("show", () => loadWithSnapshot(source.directory));
    code = compiled;
    await bundler.stop();
    const { manifest, files, secrets, variablesRead = [] } = compiled;
    useSecrets(secrets);
    const missing = await whileLoading("show", () => findMissingVariables(compiled));
    send({
      type: "loaded",
      project: { manifest, files, snapshot, missing, variablesRead, hasProvider: secrets !== undefined },
    });
  }
  timersAtStart = countTimers();
}

async function run(id: number, work: Work): Promise<void> {
  const stop = new AbortController();
  running.set(id, stop);
  const before = performance.eventLoopUtilization();
  let isAbandoned = false;
  const onAbandon = (): void => {
    isAbandoned = true;
  };
  let stray: NodeOutcome | undefined;
  const onStrayError = (error: unknown): void => {
    if (!running.has(id) || stop.signal.aborted) return;
    stray = failure(`Nothing awaited or caught this error: ${messageOf(error)}`);
    stop.abort(new StopReason("failure"));
  };
  const services = remoteServices(id, stop.signal, send);
  const own = await currentNode
    .run({ id, onStrayError }, () => perform(work, services, onAbandon))
    .catch((error) => failure(messageOf(error)));
  // Node.js reports a promise that was rejected as the node returned only once this turn of its loop has ended.
  await nextTurn();
  const outcome = own.status === "failed" ? own : (stray ?? own);
  running.delete(id);
  const heap = getHeapStatistics();
  send({
    type: "done",
    id,
    outcome,
    isAbandoned,
    busyShare: performance.eventLoopUtilization(before).utilization,
    heapShare: heap.used_heap_size / heap.heap_size_limit,
    secretNames: secretNames(),
  });
}

function failure(message: string): NodeOutcome {
  return { status: "failed", error: { message: recordable(message), timedOut: false } };
}

async function perform(work: Work, services: NodeServices, onAbandon: () => void): Promise<NodeOutcome> {
  const { tasks, channelKinds } = code as Compiled;
  if ("job" in work) {
    const task = tasks.get(work.task);
    if (task) return executeNode(task, work.job, services, undefined, onAbandon);
    throw new Error(`The project no longer declares "${work.task}" when it is loaded. Start the worker again.`);
  }
  const { deliver } = await import("../../operations/notices/deliver.ts");
  await refreshSecrets(false);
  return deliver(work.channel, work.message, { kinds: channelKinds, findSecret }).then(
    ({ refused }) => ({ status: "succeeded", output: { refused } }),
    ({ message, retryAfterMs: afterMs }: DeliveryError) => ({
      ...failure(message),
      ...(afterMs && { retry: { afterMs } }),
    }),
  );
}

function receive(message: ToChild): void {
  switch (message.type) {
    case "load":
      load(message.source).catch((error) => send({ type: "not-loaded", error: toSent(error) }));
      break;
    case "ping":
      // Answer only after a node that was just sent has started. If that node blocks the process, the missing answer
      // keeps the worker from sending more.
      setImmediate(() => send({ type: "pong", hasLeftovers: running.size === 0 && countTimers() > timersAtStart }));
      break;
    case "run":
      hideVariables(message.secretNames);
      void run(message.id, message.work);
      break;
    case "stop":
      running.get(message.id)?.abort(new StopReason(message.kind, message.message));
      break;
    case "answer":
      receiveAnswer(message);
  }
}

process.on("message", receive);
process.on("disconnect", () => process.exit());
// `process.exit()` calls this at once, so the stack shows its caller.
process.on("exit", () => send({ type: "exiting", stack: shownStack(new Error("process.exit() was called")) }));
for (const event of ["uncaughtException", "unhandledRejection"]) {
  process.on(event, (error) => {
    send({ type: "stray-error", stack: shownStack(error), id: currentNode.getStore()?.id });
    currentNode.getStore()?.onStrayError(error);
  });
}
// A supervisor may signal every process of the service. The worker decides when its nodes stop.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
// When the machine runs out of memory, Linux then kills this process and not the worker.
void writeFile("/proc/self/oom_score_adj", "1000", { flag: "r+" }).catch(() => {});
hideEnvironment();
redactOutput();
