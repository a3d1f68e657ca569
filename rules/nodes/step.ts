// Stepping a run's node graph. Each ended node touches only its successors, so a step's cost does not grow with the graph.

import { notify } from "../alerts/notices.ts";
import { settingsOf } from "../catalog/settings.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run, RunOutcome } from "../ledger/records.ts";
import type { EdgeSpec, NodeSpec, TaskSpec } from "../manifest.ts";
import { endRun, stopRun } from "../runs/end.ts";
import { type Dispatch, MAX_DISPATCHES, type Step } from "./dispatch.ts";
import { edgesAwaited, graphOf, nodesUntil } from "./graph.ts";
import { keptResult } from "./kept.ts";
import { endingOf, isStopping, outcomeOf } from "./outcome.ts";
import { awaitsShares } from "./shares.ts";
import { awaited, awaitedSince, NO_WAIT, needsCancel } from "./wait.ts";

const MAX_KEY_IN_ID = 80;

export type NodeEnd = Pick<NodeRun, "status"> & Partial<NodeRun>;

/** Readies the first nodes of a run that has just started. */
export function openNodes(ledger: Ledger, run: Run): Step {
  const task = ledger.taskOf(run);
  const { spec } = task;
  const { resourceGroup } = settingsOf(ledger, task);
  if (resourceGroup !== null) ledger.addDetails(run, { resourceGroup });
  // A long key is cut to fit Temporal's limit, so the partition's id tells it from others.
  const partition = task.partition ? `@${[...task.partition.key].slice(0, MAX_KEY_IN_ID).join("")}#${task.id}` : "";
  const workflowId = `${run.project}/${task.name}${partition}/${run.period}/${run.number}~${run.createdAt.toString(36)}`;
  ledger.runs.update(run, { workflowId, nodesLeft: spec.nodes.length });
  const stepper = new Stepper(ledger, run, spec);
  for (const node of spec.nodes)
    if (node.after.length === 0 && !node.finally) stepper.release(node, newNode(ledger, run, node.name));
  return stepper.finish();
}

/** Records how a node ended, and readies or skips those that waited for it. */
export function settleNode(ledger: Ledger, run: Run, spec: TaskSpec, record: NodeRun, end: NodeEnd): Step {
  const stepper = new Stepper(ledger, run, spec);
  stepper.settle(record, end);
  return stepper.finish();
}

/** The nodes that should be under way, apart from those that the workflow knows are. */
export function readyNodes(ledger: Ledger, run: Run, spec: TaskSpec, active: string[]): Step {
  if (run.stage === null || isStopping(run)) return stepOf(run, []);
  const known = new Set(active);
  const records = ledger.nodes.by.unfinished.list(runId(run), "", active.length + MAX_DISPATCHES + 1);
  const { nodes } = graphOf(spec);
  return stepOf(
    run,
    records
      .filter((record) => !known.has(record.name) && !awaitsShares(record))
      .map((record) => dispatchOf(ledger, run, nodes.get(record.name) as NodeSpec, record)),
  );
}

/** Ends a run whose nodes have stopped, or whose workflow was closed from outside. */
export function closeRun(ledger: Ledger, run: Run, reason: string): void {
  if (run.stage !== "running") return;
  for (const record of ledger.nodes.by.unfinished.list(runId(run))) terminateNode(ledger, record);
  if (run.details.cleanUp) {
    failCleanUp(ledger, run, reason);
    return finishRun(ledger, run);
  }
  const outcome = outcomeOf(run, reason);
  endRun(ledger, run, outcome.status, outcome.reason);
}

export function terminateNode(ledger: Ledger, record: NodeRun): void {
  stopInvoked(ledger, record);
  const reason = needsCancel(record) ? `It did not cancel ${record.wait?.for}, which may still run.` : record.reason;
  ledger.nodes.update(record, { status: "terminated", endedAt: ledger.now, reason });
}

/** From here on, neither the run's timeout nor a termination stops its nodes. */
export function beginCleanUp(ledger: Ledger, run: Run, outcome: RunOutcome, startsAt = ledger.now): void {
  ledger.addDetails(run, { cleanUp: { outcome, startsAt } });
  ledger.runs.update(run, { limitAt: null });
}

/** Readies the first `finally` nodes of a run that has begun to clean up, if no other node is left. */
export function openFinallyNodes(ledger: Ledger, run: Run, spec: TaskSpec): void {
  new Stepper(ledger, run, spec).finish();
}

/** Ends a node of a stopped run, once it has cancelled what it had started, or has failed to. */
export function endCancelledNode(ledger: Ledger, run: Run, spec: TaskSpec, record: NodeRun, failure?: string): Step {
  ledger.nodes.update(record, { status: "terminated", endedAt: ledger.now, reason: failure ?? null });
  ledger.runs.update(run, { nodesLeft: run.nodesLeft - 1 });
  if (failure !== undefined) failCleanUp(ledger, run, `Node "${record.name}": ${failure}`);
  return new Stepper(ledger, run, spec).finish();
}

function failCleanUp(ledger: Ledger, run: Run, failure: string): void {
  const { cleanUp } = run.details;
  if (cleanUp && cleanUp.failure === undefined) ledger.addDetails(run, { cleanUp: { ...cleanUp, failure } });
}

function finishRun(ledger: Ledger, run: Run): void {
  const { status, reason } = endingOf(run);
  const { stop, cleanUp } = run.details;
  // An operator's termination makes no notice, but nobody expects it to leave a cluster up.
  if (status === "terminated" && stop && cleanUp?.failure !== undefined)
    notify(ledger, ledger.taskOf(run), ["failure"], run, "could not clean up", cleanUp.failure);
  endRun(ledger, run, status, reason);
}

export function stopInvoked(ledger: Ledger, { invoked }: NodeRun): void {
  const run = invoked === null ? undefined : ledger.run(invoked);
  if (run) stopRun(ledger, run, "terminated", "The node that invoked it stopped.");
}

export function dispatchOf(ledger: Ledger, run: Run, node: NodeSpec, record: NodeRun): Dispatch {
  const resourceGroup = node.resourceGroup ?? run.details.resourceGroup;
  const delayMs = (record.readyAt ?? 0) - ledger.now;
  return {
    node: node.name,
    // A local activity runs on the workflow's own worker, so it cannot serve a resource group.
    ...(resourceGroup === undefined ? node.quick && { quick: true } : { resourceGroup }),
    ...(delayMs > 0 && { delayMs }),
    ...(delayMs > 0 && record.wait && { wait: { for: awaited(record.wait), since: awaitedSince(record.wait) } }),
  };
}

export function stepOf(run: Run, next: Dispatch[]): Step {
  if (run.stage === null) return { next: [], end: { status: run.status, reason: run.reason } };
  if (isStopping(run)) return { next: [] };
  return next.length > MAX_DISPATCHES ? { next: next.slice(0, MAX_DISPATCHES), more: true } : { next };
}

class Stepper {
  readonly #ledger: Ledger;
  readonly #run: Run;
  readonly #spec: TaskSpec;
  readonly #ended: NodeRun[] = [];
  readonly #ready: Dispatch[] = [];
  readonly #included: Set<string> | undefined;
  readonly #kept: Set<string>;

  constructor(ledger: Ledger, run: Run, spec: TaskSpec) {
    this.#ledger = ledger;
    this.#run = run;
    this.#spec = spec;
    const { until, keep } = run.details;
    this.#included = until === undefined ? undefined : nodesUntil(spec, until);
    this.#kept = new Set(keep?.nodes);
  }

  /** Called once the node's join is met. The node becomes ready, unless it is skipped or its earlier result is kept. */
  release(node: NodeSpec, record: NodeRun): void {
    const { until, cleanUp } = this.#run.details;
    const earlier = this.#kept.has(node.name) ? keptResult(this.#ledger, this.#run, node.name) : undefined;
    if (node.disabled) this.settle(record, { status: "skipped", reason: "It is disabled." });
    else if (!node.finally && this.#included?.has(node.name) === false)
      this.settle(record, { status: "skipped", reason: `The run stops at "${until}".` });
    else if (earlier)
      this.settle(record, { status: "succeeded", chose: earlier.chose, keptFrom: earlier.keptFrom ?? earlier.runId });
    else {
      const readyAt = Math.max(this.#ledger.now, cleanUp?.startsAt ?? 0);
      this.#ledger.nodes.update(record, { status: "ready", readyAt });
      this.#ready.push(dispatchOf(this.#ledger, this.#run, node, record));
    }
  }

  settle(record: NodeRun, end: NodeEnd): void {
    this.#ledger.nodes.update(record, { ...end, endedAt: this.#ledger.now });
    this.#ended.push(record);
  }

  finish(): Step {
    this.#followEnded();
    this.#openFinallyNodes();
    if (this.#run.nodesLeft === 0) finishRun(this.#ledger, this.#run);
    return stepOf(this.#run, this.#ready);
  }

  #followEnded(): void {
    const ledger = this.#ledger;
    const run = this.#run;
    const { nodes, successors } = graphOf(this.#spec);
    for (const ended of this.#ended) {
      if (ended.status === "failed" && !nodes.get(ended.name)?.optional) {
        const reason = `Node "${ended.name}" failed: ${ended.reason}`;
        failCleanUp(ledger, run, reason);
        if (!run.details.failure) ledger.addDetails(run, { failure: { reason, timedOut: ended.timedOut } });
      }
      for (const { edge, to } of successors.get(ended.name) ?? []) this.#follow(edge, ended, to);
    }
    ledger.runs.update(run, { nodesLeft: run.nodesLeft - this.#ended.length });
    this.#ended.length = 0;
  }

  #openFinallyNodes(): void {
    const ledger = this.#ledger;
    const run = this.#run;
    const graph = graphOf(this.#spec);
    const [first] = graph.finallyNodes;
    // A run that is stopping cleans up once its workflow has closed, as the cancellation would stop these nodes too.
    if (!first || run.nodesLeft !== graph.finallyNodes.length || isStopping(run)) return;
    if (ledger.nodes.by.name.find(first.name, runId(run))) return;
    if (!run.details.cleanUp) beginCleanUp(ledger, run, outcomeOf(run));
    for (const node of graph.finallyNodes)
      if (edgesAwaited(graph, node).length === 0) this.release(node, newNode(ledger, run, node.name));
    this.#followEnded();
  }

  #follow(edge: EdgeSpec, from: NodeRun, to: NodeSpec): void {
    const { nodes } = this.#ledger;
    const record = nodes.by.name.find(to.name, from.runId) ?? newNode(this.#ledger, this.#run, to.name);
    if (record.status !== "waiting") return;
    const taken =
      to.finally ||
      edge.on === "always" ||
      (edge.on === from.status && (edge.when === null || edge.when === from.chose));
    nodes.update(record, taken ? { edgesTaken: record.edgesTaken + 1 } : { edgesLost: record.edgesLost + 1 });
    const needed = to.join === "all" ? edgesAwaited(graphOf(this.#spec), to).length : 1;
    if (record.edgesTaken >= needed) this.release(to, record);
    else if (to.after.length - record.edgesLost < needed) {
      const what =
        from.status === "succeeded" && edge.when !== null
          ? `chose "${from.chose}"`
          : from.status === "skipped"
            ? "was skipped"
            : from.status;
      this.settle(record, { status: "skipped", reason: `"${from.name}" ${what}.` });
    }
  }
}

export function newNode(ledger: Ledger, run: Run, name: string): NodeRun {
  return ledger.nodes.insert({
    runId: runId(run),
    name,
    status: "waiting",
    edgesTaken: 0,
    edgesLost: 0,
    attempts: [],
    lease: 0,
    losses: 0,
    readyAt: null,
    attemptAt: null,
    endedAt: null,
    reason: null,
    timedOut: false,
    chose: null,
    keptFrom: null,
    invoked: null,
    ...NO_WAIT,
  });
}
