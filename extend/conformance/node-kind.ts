import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { compile } from "../../definitions/compile/compile.ts";
import type { NodeDeclaration } from "../../definitions/declare/declared.ts";
import type { NodeBuilder } from "../../definitions/declare/node-builder.ts";
import { type OwnTask, task } from "../../definitions/declare/task.ts";
import { runTask, type TaskResult } from "../../simulation/run-task.ts";
import { assertHidden, type ConformanceCase, withEnv, within } from "./case.ts";

const PERIOD = "2027-03-01";
const START_MS = 200;
const STOP_MS = 5000;

/** Declares nodes, as a task's `nodes` does. The last one is the one under test. They run for 2027-03-01, in UTC. */
export type ExampleNodes = (node: NodeBuilder) => unknown;

/** Nodes of one kind that end in each way. Leave out only those that the kind cannot do. */
export interface NodeKindExamples {
  /** A node that succeeds, also when it is run again, and the output of its first run. */
  succeeds: { nodes: ExampleNodes; output: unknown };
  /** A node that fails, and words that its failure must hold. */
  fails?: { nodes: ExampleNodes; message: string | RegExp };
  /** A node that runs until it is stopped. */
  hangs?: {
    nodes: ExampleNodes;
    /** Resolves once the node is at work. By default it is given 200 ms. */
    started?(): Promise<unknown>;
    /** Default: 5,000. */
    stopsWithinMs?: number;
  };
  /** A node that reads the secrets in `env`, and lets one into its output, its log or its failure. */
  leaks?: { nodes: ExampleNodes; env: Record<string, string> };
}

/**
 * The checks that a kind of node must pass. They run real nodes in this process, with no server.
 *
 * @example
 * ```ts
 * const cases = nodeKindConformance({
 *   succeeds: { nodes: (node) => node.use(gzip)("pack", { path: "a.csv" }), output: { bytes: 31 } },
 *   fails: { nodes: (node) => node.use(gzip)("pack", { path: "missing.csv" }), message: "missing.csv" },
 * });
 * for (const { name, run } of cases) test(name, run);
 * ```
 */
export function nodeKindConformance({ succeeds, fails, hangs, leaks }: NodeKindExamples): ConformanceCase[] {
  return [
    { name: "is described in the same way each time, without being loaded", run: () => isStable(succeeds.nodes) },
    { name: "refuses an option that it does not have", run: async () => refusesUnknownOption(succeeds.nodes) },
    { name: "gives its output, and can run again", run: () => givesOutput(succeeds) },
    fails && { name: "fails with its cause", run: () => failsWithCause(fails) },
    hangs && { name: "stops when its run is terminated", run: () => stopsWhenTerminated(hangs) },
    hangs && { name: "stops when it times out", run: () => stopsAtTimeout(hangs) },
    leaks && { name: "keeps secrets out of what is stored", run: () => withEnv(leaks.env, () => hidesSecrets(leaks)) },
  ].filter((each) => each !== undefined);
}

type Example<Key extends keyof NodeKindExamples> = NonNullable<NodeKindExamples[Key]>;

/** A task of these nodes, with more options on the last. */
function declare(nodes: ExampleNodes, more: object = {}): { handle: OwnTask; last: NodeDeclaration } {
  const handle = task("conformance", { nodes: (node) => void nodes(node) }) as OwnTask;
  if ("thrown" in handle.built) throw handle.built.thrown;
  const last = handle.nodes.at(-1);
  assert.ok(last, "The example declares no node.");
  last.options = { ...(last.options as object), ...more };
  return { handle, last };
}

function start(nodes: ExampleNodes, more?: object, signal?: AbortSignal): { name: string; ended: Promise<TaskResult> } {
  const { handle, last } = declare(nodes, more);
  return { name: last.name, ended: runTask(handle, { period: PERIOD, signal }) };
}

async function isStable(nodes: ExampleNodes): Promise<void> {
  const describe = (): unknown => {
    const { handle, last } = declare(nodes);
    last.kind = { ...last.kind, load: () => assert.fail("Checking a node must not load its kind.") };
    return compile([handle]).manifest;
  };
  const first = describe();
  // So that a source that holds the time differs.
  await sleep(5);
  assert.deepEqual(describe(), first, "The same declaration gave two sources, so every deploy would be a change.");
}

function refusesUnknownOption(nodes: ExampleNodes): void {
  const { handle } = declare(nodes, { misspeltOption: 1 });
  assert.throws(() => compile([handle]), /misspeltOption/, "An unknown option was accepted. Use a z.object().");
}

async function givesOutput({ nodes, output }: Example<"succeeds">): Promise<void> {
  const { name, ended } = start(nodes);
  const first = await ended;
  assert.equal(first.status, "succeeded", `The node did not succeed: ${first.reason}`);
  assert.deepEqual(first.outputs[name], output);
  // A node runs again if its worker is lost before the result is recorded.
  const second = await start(nodes).ended;
  assert.equal(second.status, "succeeded", `The node did not succeed a second time: ${second.reason}`);
}

async function failsWithCause({ nodes, message }: Example<"fails">): Promise<void> {
  const { name, ended } = start(nodes);
  const { status, reason } = (await ended).nodes[name] ?? {};
  assert.equal(status, "failed", `The node should have failed, and is ${status}.`);
  const said = typeof message === "string" ? reason?.includes(message) : message.test(reason ?? "");
  assert.ok(said, `The failure should hold ${message}, and is: ${reason}`);
}

async function stopsWhenTerminated({
  nodes,
  started = () => sleep(START_MS),
  stopsWithinMs = STOP_MS,
}: Example<"hangs">): Promise<void> {
  const stop = new AbortController();
  const { ended } = start(nodes, {}, stop.signal);
  await Promise.race([started(), ended]).finally(() => stop.abort());
  const { status, reason } = await within(stopsWithinMs, "The node ignored context.signal.", ended);
  assert.equal(status, "terminated", `The node ended before it was told to stop: ${reason}`);
}

async function stopsAtTimeout({ nodes, stopsWithinMs = STOP_MS }: Example<"hangs">): Promise<void> {
  const { name, ended } = start(nodes, { timeout: `${START_MS}ms`, retry: { attempts: 1 } });
  const result = await within(START_MS + stopsWithinMs, "The node ignored context.signal.", ended);
  assert.match(result.nodes[name]?.reason ?? "", /timed out/i);
}

async function hidesSecrets({ nodes, env }: Example<"leaks">): Promise<void> {
  const secrets = Object.values(env);
  assertHidden(secrets, "the manifest", compile([declare(nodes).handle]).manifest);
  const result = await start(nodes).ended;
  assertHidden(secrets, "the run's record. Read secrets with context.secret()", result);
  assert.match(JSON.stringify(result), /\[redacted\]/, "The example let no secret out, so it shows nothing.");
}
