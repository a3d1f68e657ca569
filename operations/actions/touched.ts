// The account of what an action changed, read from the ledger's journal.

import type { Event } from "../../rules/catalog/catalog.ts";
import { eventNamed } from "../../rules/catalog/lookup.ts";
import { settingsOf, validForMs, withOverride } from "../../rules/catalog/settings.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Backfill, EventOverride, NodeRun, Run, Status, TaskOverride } from "../../rules/ledger/records.ts";
import type { Change } from "../../rules/ledger/table.ts";
import { partitionField } from "../../rules/partitions/partition.ts";
import type { Scope } from "../access/scope.ts";
import { MAX_ITEMS } from "../queries/shapes/common.ts";
import { referenceTo, runView, seesTaskId, settingsView } from "../queries/views.ts";
import type { ActionResult } from "./shapes.ts";

export type Touched = Omit<ActionResult["touched"], "moreRuns">;
/** Each run with what it was before; `undefined` if it is new. */
export type ChangedRuns = Map<Run, Run | undefined>;

export function touchedBy(scope: Scope, ledger: Ledger, changes: Change[]): Touched {
  const decisions = decisionsIn(ledger, changes);
  const runs = [...changedRuns(scope, changes), ...[...decisions.keys()].map((run) => [run, run] as const)];
  const overrides = [...formerly<TaskOverride>(changes, "taskOverrides")];
  const tasks = overrides
    .filter(([override, former]) => !onlyNotesMembers(override, former))
    .map(([override, former]) => {
      const task = ledger.taskOf(override);
      const declared = task.partition ? settingsOf(ledger, task.base) : task.spec;
      return {
        ...referenceTo(task),
        ...partitionField(task),
        before: settingsView(withOverride(declared, former)),
        after: settingsView(withOverride(declared, override)),
        paused: without(override.heldPeriods, former?.heldPeriods),
        resumed: without(former?.heldPeriods, override.heldPeriods),
      };
    });
  const events = [...formerly<EventOverride>(changes, "eventOverrides")].map(([override, former]) => {
    const [project = "", name = ""] = override.event.split("/");
    const event = eventNamed(ledger.catalog, { project, name });
    return { project, name, before: eventSettings(event, former), after: eventSettings(event, override) };
  });
  return {
    runs: runs.slice(0, MAX_ITEMS).map(([run, former]) => ({
      ...runView(scope, run),
      was: former?.status ?? null,
      becomes: comingStatus(run),
      note: decisions.get(run) ?? noteOn(run, former),
    })),
    runCount: runs.length,
    tasks: tasks.slice(0, MAX_ITEMS),
    taskCount: tasks.length,
    events: events.slice(0, MAX_ITEMS),
    eventCount: events.length,
  };
}

/** The partitions that were paused or resumed are listed, and their declared task has not changed with them. */
function onlyNotesMembers(override: TaskOverride, former: TaskOverride | undefined): boolean {
  const shown = ({ mode, priority, owner, resourceGroup, heldPeriods = [] }: Partial<TaskOverride> = {}): string =>
    JSON.stringify([mode, priority, owner, resourceGroup, heldPeriods]);
  const hasNoted = JSON.stringify(override.pausedMembers) !== JSON.stringify(former?.pausedMembers ?? []);
  return hasNoted && shown(override) === shown(former);
}

/** Leaves out the runs that the token may not see, and those that only the engine's own notes changed. */
export function changedRuns(scope: Scope, changes: Change[]): ChangedRuns {
  const shown = (run: Run): string => {
    const { hold, waived, params, by } = run.details;
    return JSON.stringify([comingStatus(run), run.stale, hold, waived, params, by]);
  };
  const runs = [...formerly<Run>(changes, "runs")];
  return new Map(
    runs.filter(([run, former]) => seesTaskId(scope, run.taskId) && (!former || shown(run) !== shown(former))),
  );
}

/** A running run that is told to stop keeps its status until its nodes have stopped. */
export function comingStatus({ status, details }: Run): Status {
  return status === "running" ? (details.stop?.status ?? status) : status;
}

/** A decision changes a node, and not yet its run. */
function decisionsIn(ledger: Ledger, changes: Change[]): Map<Run, string> {
  const decisions = new Map<Run, string>();
  for (const [{ runId, name, answer }, former] of formerly<NodeRun>(changes, "nodes")) {
    if (answer?.kind === "decision" && !former?.answer)
      decisions.set(ledger.run(runId) as Run, `"${name}" is ${answer.approved ? "approved" : "rejected"}`);
  }
  return decisions;
}

function noteOn({ status, details }: Run, former: Run | undefined): string | null {
  if (status !== "waiting") return null;
  const waived = without(details.waived, former?.details.waived);
  if (waived.length > 0) return `goes without ${waived.join(", ")}`;
  if (details.hold === former?.details.hold) return null;
  return details.hold === undefined ? "no longer held" : "held once its inputs are met";
}

export function backfillsBefore(changes: Change[]): (backfill: Backfill) => ActionResult["backfills"][number]["was"] {
  const changed = formerly<Backfill>(changes, "backfills");
  return (backfill) => {
    const former = changed.has(backfill) ? changed.get(backfill) : backfill;
    return former ? { status: former.status, concurrency: former.concurrency, order: former.order } : null;
  };
}

function eventSettings({ spec }: Event, override: EventOverride | undefined): Touched["events"][number]["after"] {
  return { validForMs: validForMs(spec, override), description: override?.description ?? spec.description };
}

function without(names: readonly string[] = [], others: readonly string[] = []): string[] {
  const leftOut = new Set(others);
  return names.filter((name) => !leftOut.has(name));
}

/** Each changed row of a table with what it was before; `undefined` if it is new. */
function formerly<Row extends object>(changes: Change[], table: string): Map<Row, Row | undefined> {
  const own = changes.filter((change) => change.table === table);
  const rows = new Map<Row, Row | undefined>(own.map(({ row }) => [row as Row, row as Row]));
  for (const { row, kind, before } of own.reverse())
    rows.set(row as Row, kind === "insert" ? undefined : { ...(rows.get(row as Row) as Row), ...before });
  return rows;
}
