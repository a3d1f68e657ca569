// What all actions share: batches, previews, idempotency, the audit log, and the account of what was touched.
import { periodsInRange } from "../../rules/actions/backfill.ts";
import type { Task } from "../../rules/catalog.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Backfill, Run, TaskOverride } from "../../rules/ledger/records.ts";
import type { Change } from "../../rules/ledger/table.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { admit } from "../../rules/runs/admission.ts";
import { periodOfRun } from "../../rules/runs/create.ts";
import { withOverride } from "../../rules/settings.ts";
import type { Period } from "../../rules/time/period.ts";
import { periodsWaitingFor } from "../../rules/triggers/rerun.ts";
import type { Transition } from "../../store/play.ts";
import type { Scope } from "../access/scope.ts";
import { type OnceKey, once } from "../once.ts";
import { MOST_ITEMS } from "../queries/shapes/common.ts";
import type { OccurrenceView } from "../queries/shapes/runs.ts";
import { backfillView, referenceTo, runView, seesTaskId, settingsView } from "../queries/views.ts";
import { inspect, transact } from "../transact.ts";
import type { ActionResult } from "./shapes.ts";

export interface Outcome {
  run?: Run | undefined;
  backfill?: Backfill | undefined;
  occurrence?: OccurrenceView;
  /** For a preview: does at once what the action would go on to do later. */
  foresee?(): void;
}

/** One item of a batch. */
export interface Step {
  project: string;
  taskId: number | null;
  /** What it acts on, in words. */
  subject: string;
  /** Its refusal is the whole batch's. */
  essential?: boolean;
  act(ledger: Ledger): Outcome | undefined;
}

export interface Action {
  name: string;
  steps: Step[];
  /** For the audit log. */
  options: JsonObject;
  preview: boolean;
  key: OnceKey | undefined;
}

export function perform(scope: Scope, action: Action): Promise<ActionResult> {
  const transition: Transition<ActionResult> = (ledger, changes) => {
    ledger.shared = { releases: new Map(), reruns: new Set() };
    try {
      return carryOut({ ...scope, catalog: ledger.catalog }, action, ledger, changes);
    } finally {
      ledger.shared = null;
    }
  };
  if (action.preview) return inspect(scope.services, transition);
  // Linked projects share a lock. A batch that goes beyond them takes the lock of all.
  const locks = new Set(action.steps.map(({ project }) => scope.catalog.projects.get(project)?.linked[0] ?? project));
  const project = locks.size === 1 ? (action.steps[0] as Step).project : null;
  return transact(scope.services, project, (ledger, changes) =>
    once(ledger, action.key, () => transition(ledger, changes)),
  );
}

function carryOut(scope: Scope, action: Action, ledger: Ledger, changes: () => Change[]): ActionResult {
  const { name, steps, options, preview } = action;
  const outcomes: Outcome[] = [];
  const refused: { subject: string; refusal: Refusal }[] = [];
  const failures: unknown[] = [];
  for (const { project, taskId, subject, essential, act } of steps) {
    ledger.refuseIfOverloaded();
    try {
      const outcome = act(ledger) ?? {};
      outcomes.push(outcome);
      const made = outcome.run ? runId(outcome.run) : (outcome.backfill?.id ?? outcome.occurrence?.id);
      const entry = { at: ledger.now, project, actor: scope.caller.name, action: name, taskId };
      ledger.appended.audit.push({ ...entry, subject: made ?? subject, details: options });
    } catch (error) {
      // The rules raise these two kinds before they write anything, so the rest of the batch can go on.
      const isOwn = error instanceof Refusal && (error.kind === "conflict" || error.kind === "invalid");
      if (isOwn && !essential) refused.push({ subject, refusal: error });
      else if (error instanceof Refusal && error.kind === "too-large") throw error;
      // A step also fails while what it reads is not loaded. Going on has all steps' rows loaded in one round.
      else failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  if (refused[0] && outcomes.length === 0) throw refused[0].refusal;
  admit(ledger);

  const some = <Item>(pick: (outcome: Outcome) => Item | undefined): Item[] =>
    outcomes.flatMap((outcome) => pick(outcome) ?? []).slice(0, MOST_ITEMS) as Item[];
  const backfills = some(({ backfill }) => backfill && backfillView(scope, backfill));
  const waiting = name === "terminate" ? [] : waitingDownstream(scope, ledger, outcomes);
  // What comes later goes through the tasks from the top again.
  ledger.shared?.reruns.clear();
  if (preview) for (const { foresee } of outcomes) foresee?.();
  return {
    ...{ preview, done: outcomes.length, backfills, waiting },
    runs: some(({ run }) => run).map((run) => runView(scope, run)),
    occurrences: some(({ occurrence }) => occurrence),
    refused: refused
      .slice(0, MOST_ITEMS)
      .map(({ subject, refusal }) => ({ subject, detail: refusal.message, fix: refusal.fix ?? null })),
    touched: touchedBy(scope, ledger, changes()),
  };
}

function touchedBy(scope: Scope, ledger: Ledger, changes: Change[]): ActionResult["touched"] {
  // A retry notes its successor on the run that it replaces, which is no change to an operator.
  const isSame = (run: Run, former: Run | undefined): boolean =>
    run.stage === null && run.status === former?.status && run.stale === former.stale;
  const runs = [...formerly<Run>(changes, "runs")].filter(
    ([run, former]) => seesTaskId(scope, run.taskId) && !isSame(run, former),
  );
  const tasks = [...formerly<TaskOverride>(changes, "taskOverrides")].flatMap(([override, former]) => {
    const task = ledger.taskOf(override);
    const [before, after] = [withOverride(task.spec, former), withOverride(task.spec, override)];
    return { ...referenceTo(task), before: settingsView(before), after: settingsView(after) };
  });
  return {
    runs: runs.slice(0, MOST_ITEMS).map(([run, former]) => ({ ...runView(scope, run), was: former?.status ?? null })),
    runCount: runs.length,
    tasks: tasks.slice(0, MOST_ITEMS),
    taskCount: tasks.length,
  };
}

/** Each changed row of a table with what it was before; `undefined` if it is new. */
function formerly<Row extends object>(changes: Change[], table: string): Map<Row, Row | undefined> {
  const own = changes.filter((change) => change.table === table);
  const rows = new Map<Row, Row | undefined>(own.map(({ row }) => [row as Row, row as Row]));
  for (const { row, kind, before } of own.reverse())
    rows.set(row as Row, kind === "insert" ? undefined : { ...(rows.get(row as Row) as Row), ...before });
  return rows;
}

function waitingDownstream(scope: Scope, ledger: Ledger, outcomes: Outcome[]): ActionResult["waiting"] {
  const found = new Map<string, ActionResult["waiting"][number]>();
  let looked = 0;
  for (const [upstream, own] of quietPeriods(ledger, outcomes)) {
    for (const { trigger, period } of periodsWaitingFor(ledger, upstream, own)) {
      // Its tick is still to come, and will find the run.
      if (trigger.timetable && period.at > ledger.now) continue;
      for (const task of trigger.tasks.filter(scope.caller.may)) {
        if (++looked > MOST_ITEMS) return [...found.values()];
        const status = ledger.stateOf(task.id, period.key)?.status ?? null;
        if (status === null || status === "waiting" || status === "skipped")
          found.set(`${task.id} ${period.key}`, { project: task.project, task: task.name, period: period.key, status });
      }
    }
  }
  return [...found.values()];
}

/** The periods that the outcomes run without waking anyone. */
function* quietPeriods(ledger: Ledger, outcomes: Outcome[]): Generator<[Task, Period]> {
  for (const { run, backfill } of outcomes) {
    if (run?.downstream === "none" && run.details.until === undefined) yield [ledger.taskOf(run), periodOfRun(run)];
    if (backfill?.downstream !== "none" || backfill.status === "cancelled") continue;
    const task = ledger.taskOf(backfill);
    if (task.dependants.length === 0) continue;
    for (const period of periodsInRange(task, backfill.firstPeriod, backfill.lastPeriod)) yield [task, period];
  }
}
