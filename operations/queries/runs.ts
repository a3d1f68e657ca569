import { setTimeout as sleep } from "node:timers/promises";
import { eventWithId } from "../../rules/catalog/lookup.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Backfill, NodeRun, Occurrence, Run } from "../../rules/ledger/records.ts";
import type { Json, LogLevel, NodeSpec } from "../../rules/manifest.ts";
import { awaitsShares, parseShare } from "../../rules/nodes/shares.ts";
import type { GivenPartition } from "../../rules/partitions/select.ts";
import { shownJson } from "../../rules/redaction.ts";
import { Refusal } from "../../rules/refusal.ts";
import { checksOfRun } from "../../store/checks.ts";
import { taskVersion } from "../../store/declarations.ts";
import { outputsOf } from "../../store/node-data.ts";
import { findBackfills } from "../../store/queries/records.ts";
import { dirtyRows, logLines, nodesOf } from "../../store/queries/run-parts.ts";
import { findRuns, type RunKey, replacedAmong, runKey, runsReleasedBy } from "../../store/queries/runs.ts";
import { noSuchRun, refuseIfOnlySeen, type Scope, taskOfRun } from "../access/scope.ts";
import { inspect } from "../runtime/transact.ts";
import { runConditions, taskIdsIn } from "./match-runs.ts";
import { mapPage, pageFrom, readCursor, writeCursor } from "./paging.ts";
import { MAX_ITEMS, type Page, type Paging } from "./shapes/common.ts";
import type { RunFilter } from "./shapes/filters.ts";
import type { OccurrenceView, RunDetail, RunView } from "./shapes/runs.ts";
import { type BackfillView, type DirtyRowView, type LogPage, logLevel, type NodeRunView } from "./shapes/runs.ts";
import { backfillView, iso, occurrenceNow, runView, runViews, seesTaskId } from "./views.ts";
import { decisionView, waitView } from "./wait-views.ts";

const LOG_POLL_MS = 300;

type OfNode = Paging & { node?: string | undefined };

export async function listRuns(
  scope: Scope,
  query: RunFilter & Paging & { order: "asc" | "desc" },
): Promise<Page<RunView>> {
  const { order, limit, cursor, ...filter } = query;
  const conditions = await runConditions(scope, filter);
  const after = readCursor<RunKey>(cursor, [0, "", 0]);
  const rows = await findRuns(scope.services.store.sql, conditions, { order, after, limit: limit + 1 });
  const { items, next } = pageFrom(rows, limit, (run) => runKey(conditions, run));
  const replaced = await replacedAmong(scope.services.store.sql, items);
  return {
    items: runViews(scope, items).map((run) => (replaced.has(run.id) ? { ...run, replaced: true } : run)),
    next,
  };
}

export async function runDetail(scope: Scope, id: string): Promise<RunDetail> {
  const { sql } = scope.services.store;
  const task = taskOfRun(scope, id);
  const { run, releasedBy } = await inspect(scope.services, (ledger) => {
    const run = runWithId(ledger, id);
    const inputs = run.releaseId === null ? [] : ledger.releases.by.release.list(run.releaseId, "", MAX_ITEMS);
    const runs = runViews(
      scope,
      inputs.flatMap(({ input }) => ledger.run(input) ?? []),
    );
    const occurrences = inputs.flatMap(({ input }) => ledger.occurrence(input) ?? []);
    return {
      run,
      releasedBy: { runs, occurrences: occurrences.flatMap((each) => seenOccurrence(scope, ledger, each)) },
    };
  });
  const [spec, nodes, released, replaced, checks] = await Promise.all([
    (run.version ?? task.version) === task.version
      ? task.spec
      : taskVersion(sql, task.project, task.base.id, run.version as string),
    nodesOf(sql, id),
    runsReleasedBy(sql, [id], MAX_ITEMS),
    replacedAmong(sql, [run]),
    checksOfRun(sql, id),
  ]);
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const { params = {}, waived = [], until = null, backfill = null, retriedAs = null, invoker } = run.details;
  return {
    ...runView(scope, run),
    ...(replaced.has(id) && { replaced: true }),
    failedNode: failedNode(run, (spec ?? task.spec).nodes, nodes),
    params: shownJson(params, run.details.secrets),
    ...{ waived: [...waived], until, backfill, retriedAs, version: run.version, workflowId: run.workflowId },
    periodStart: iso(run.details.covers?.start ?? run.periodStart),
    periodEnd: iso(run.details.covers?.end ?? run.periodEnd),
    timeZone: task.cadence.timeZone,
    invoker: seenRunId(scope, invoker),
    nodes: (spec ?? task.spec).nodes.map((node) => ({
      ...nodeView(scope, run, node, byName.get(node.name)),
      check: checks.get(node.name),
    })),
    releasedBy,
    released: runViews(scope, released),
  };
}

export async function runLogs(
  scope: Scope,
  id: string,
  {
    limit,
    cursor,
    node,
    item,
    level = "debug",
    wait,
  }: OfNode & { item?: string | undefined; level?: LogLevel | undefined; wait: number },
  signal: AbortSignal,
): Promise<LogPage> {
  const [after] = readCursor<[number]>(cursor, [0]) ?? [0];
  const levels = logLevel.options.slice(logLevel.options.indexOf(level));
  const until = performance.now() + wait * 1000;
  if (node !== undefined && cursor === undefined) await checkHasNode(scope, id, node);
  for (;;) {
    // The status is read first: a run that had ended by then has no lines still to come.
    const ended = (await storedRun(scope, id)).stage === null;
    const rows = await logLines(scope.services.store.sql, { runId: id, node, item, after, limit: limit + 1 }, levels);
    if (rows.length > 0 || ended || signal.aborted || performance.now() >= until) {
      const { items, next } = pageFrom(rows, limit, ({ seq }) => [seq]);
      const lines = items.map(({ seq: _seq, at, ...line }) => ({ at: iso(at), ...line }));
      return { items: lines, next, tail: writeCursor([items.at(-1)?.seq ?? after]), ended: ended && next === null };
    }
    await sleep(LOG_POLL_MS);
  }
}

export async function runDirtyRows(
  scope: Scope,
  id: string,
  { limit, cursor, node }: OfNode,
): Promise<Page<DirtyRowView>> {
  const [after] = readCursor<[number]>(cursor, [0]) ?? [0];
  await (node === undefined ? storedRun(scope, id) : checkHasNode(scope, id, node));
  const rows = await dirtyRows(scope.services.store.sql, { runId: id, node, after, limit: limit + 1 });
  return mapPage(
    pageFrom(rows, limit, ({ seq }) => [seq]),
    ({ node, line, reason, row }) => ({ node, line, reason, row }),
  );
}

/** A misspelt name would otherwise look like a node that wrote nothing. */
async function checkHasNode(scope: Scope, id: string, node: string): Promise<void> {
  const names = (await runDetail(scope, id)).nodes.map(({ name }) => name);
  if (names.includes(node)) return;
  throw new Refusal("not-found", `Run ${id} has no node "${node}".`, {
    field: "node",
    fix: `It has ${names.slice(0, 20).join(", ")}${names.length > 20 ? " and others" : ""}.`,
  });
}

export async function nodeOutput(scope: Scope, id: string, name: string): Promise<{ output: Json }> {
  taskOfRun(scope, id);
  const node = await inspect(scope.services, (ledger) => runWithId(ledger, id) && ledger.nodes.by.name.find(name, id));
  if (!node) await checkHasNode(scope, id, name);
  if (node?.status !== "succeeded")
    throw new Refusal("not-found", `No node "${name}" has succeeded in run ${id}.`, { field: "node" });
  const outputs = await outputsOf(scope.services.store.sql, [{ runId: node.keptFrom ?? id, node: name }]);
  const { output = null, secrets } = outputs.get(name) ?? {};
  return { output: shownJson(output, secrets) };
}

export async function listBackfills(
  scope: Scope,
  {
    limit,
    cursor,
    task,
    partition,
    status,
  }: Paging & {
    task?: string | undefined;
    partition?: GivenPartition | undefined;
    status?: Backfill["status"] | undefined;
  },
): Promise<Page<BackfillView>> {
  const where = {
    taskIds: taskIdsIn(scope, task, partition),
    status,
    before: readCursor<[number, string]>(cursor, [0, ""]),
  };
  const rows = await findBackfills(scope.services.store.sql, where, limit + 1);
  return mapPage(
    pageFrom(rows, limit, ({ createdAt, id }) => [createdAt, id]),
    (backfill) => backfillView(scope, backfill),
  );
}

export function backfillWithId(scope: Scope, ledger: Ledger, id: string): Backfill {
  const backfill = ledger.backfills.by.id.find(id);
  if (backfill && seesTaskId(scope, backfill.taskId)) return backfill;
  refuseIfOnlySeen(scope, backfill && scope.catalog.tasks.get(backfill.taskId));
  throw new Refusal("not-found", `There is no backfill "${id}".`, { fix: "GET /v1/backfills lists them." });
}

export function runWithId(ledger: Ledger, id: string): Run {
  const run = ledger.run(id);
  if (run) return run;
  throw noSuchRun(id);
}

export function storedRun(scope: Scope, id: string): Promise<Run> {
  taskOfRun(scope, id);
  return inspect(scope.services, (ledger) => runWithId(ledger, id));
}

function seenRunId(scope: Scope, id: string | null | undefined): string | null {
  return id && seesTaskId(scope, Number.parseInt(id, 10)) ? id : null;
}

function seenOccurrence(scope: Scope, ledger: Ledger, occurrence: Occurrence): OccurrenceView[] {
  const event = eventWithId(scope.catalog, occurrence.event);
  return event && scope.caller.seesEvent(event) ? [occurrenceNow(ledger, event, occurrence)] : [];
}

/** The first node that failed and was not optional, or else one that was stopped with the run. */
function failedNode(run: Run, specs: NodeSpec[], nodes: NodeRun[]): string | null {
  const optional = new Set(specs.filter((spec) => spec.optional).map(({ name }) => name));
  const inOrder = nodes.filter(({ name }) => !parseShare(name)).sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0));
  const failed = inOrder.find(({ name, status }) => status === "failed" && !optional.has(name));
  const stopped = inOrder.filter(({ status }) => status === "terminated");
  const interrupted = stopped.find(({ attemptAt }) => attemptAt !== null) ?? stopped[0];
  return (run.details.stop ? (interrupted ?? failed) : (failed ?? interrupted))?.name ?? null;
}

function nodeView(scope: Scope, run: Run, spec: NodeSpec, node?: NodeRun & { statistics: Json }): NodeRunView {
  const { name, kind, after } = spec;
  const attempts = (node?.attempts ?? []).map((each) => ({
    ...each,
    startedAt: iso(each.startedAt),
    endedAt: iso(each.endedAt),
    lost: each.lost ?? null,
  }));
  // An attempt is recorded when it gives a result, so one that is under way or was stopped is not among them.
  const startedAt = node?.endedAt === null || node?.status === "terminated" ? iso(node.attemptAt) : null;
  const endedAt = iso(node?.endedAt ?? null);
  const status = node && awaitsShares(node) ? "running" : (node?.status ?? "waiting");
  const isToBeKept = status === "waiting" && run.details.keep?.nodes.includes(name);
  return {
    ...{ name, kind, after },
    // A run that has ended never reaches the nodes that it had not reached.
    status: status === "waiting" && run.stage === null ? "skipped" : status,
    reason: node?.reason ?? (isToBeKept ? "It has succeeded in an earlier run, and does not run again." : null),
    timedOut: node?.timedOut ?? false,
    attempts: startedAt === null ? attempts : [...attempts, { startedAt, endedAt, error: null, lost: null }],
    readyAt: iso(node?.readyAt ?? null),
    endedAt,
    chose: node?.chose ?? null,
    keptFrom: node?.keptFrom ?? null,
    invoked: seenRunId(scope, node?.invoked),
    wait: node ? waitView(scope, spec, node) : null,
    decision: node ? decisionView(node) : null,
    statistics: (node?.statistics ?? null) as NodeRunView["statistics"],
  };
}
