import type { Task } from "../catalog.ts";
import type { Expected } from "../expected.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Backfill, Downstream } from "../ledger/records.ts";
import { periodNamed } from "../lookup.ts";
import type { JsonObject } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { stopRun } from "../runs/end.ts";
import { DAY, HOUR } from "../time/days.ts";
import { periodOfKey, readKey, type Span } from "../time/period.ts";
import { addWake } from "../triggers/wake.ts";
import type { Actor } from "./actor.ts";
import { runPeriod } from "./run.ts";

export const MOST_PERIODS = 50_000;
export const MOST_CONCURRENCY = 1000;
const LONGEST_RANGE_YEARS = 50;

export interface BackfillOptions {
  /** Period keys, both included. Dates cover their whole day. */
  from: string;
  through: string;
  concurrency?: number | undefined;
  order?: Backfill["order"] | undefined;
  params?: JsonObject | undefined;
  downstream?: Downstream | undefined;
  /** The only tasks that `downstream: "all"` runs again. */
  downstreamTasks?: Task[] | undefined;
}

/** The periods that a task is expected to have in a range. */
export function periodsInRange(task: Task, from: string, through: string): Expected[] {
  const edge = (text: string): Span => {
    const { timeZone } = task.cadence;
    return /^\d{4}-?\d\d-?\d\d$/.test(text)
      ? periodOfKey(readKey(text, "day", timeZone), timeZone)
      : periodNamed(task, text);
  };
  const [first, last] = [edge(from), edge(through)];
  if (first.start > last.start)
    throw new Refusal("invalid", `The range starts at ${from}, after its end, ${through}.`, { field: "from" });
  const tooLarge = new Refusal(
    "too-large",
    `A range can hold at most ${MOST_PERIODS} periods and span ${LONGEST_RANGE_YEARS} years.`,
    { fix: "Split it." },
  );
  if (last.start - first.start > LONGEST_RANGE_YEARS * 366 * DAY) throw tooLarge;
  const periods: Expected[] = [];
  for (const period of walk(task, first.start, Math.max(last.end, last.start + 1), "oldest")) {
    if (periods.push(period) > MOST_PERIODS) throw tooLarge;
  }
  if (periods.length > 0) return periods;
  const why = task.cadence.grain === "day" ? `: ${task.timeline.whyNot(periodNamed(task, from).key)}` : "";
  throw new Refusal("invalid", `Task "${task.name}" has no period from ${from} through ${through}${why}.`, {
    field: "from",
    fix: "`tidegate run` runs a period that is not expected.",
  });
}

/** Asked twice while the first is running, it returns the first. */
export function startBackfill(ledger: Ledger, actor: Actor, task: Task, options: BackfillOptions): Backfill {
  const periods = periodsInRange(task, options.from, options.through);
  const [first, last] = [periods[0] as Expected, periods.at(-1) as Expected];
  const { order = "oldest", concurrency = 1, downstream = "none", params = null } = options;
  if (order === "newest" && task.spec.afterPrevious) {
    throw new Refusal("invalid", `Task "${task.name}" has afterPrevious, so it can only be backfilled oldest first.`, {
      field: "order",
    });
  }
  const running = ledger.backfills.by.running.list(task.id);
  const same = running.find(
    (each) =>
      each.firstPeriod === first.key &&
      each.lastPeriod === last.key &&
      each.downstream === downstream &&
      JSON.stringify(each.params) === JSON.stringify(params),
  );
  if (same) return same;

  const all = [...ledger.catalog.tasks.values()];
  const allowed = downstream === "all" ? (options.downstreamTasks ?? all).filter(actor.may) : all;
  const backfill = ledger.backfills.insert({
    id: `${task.id}-${task.name}-${ledger.now.toString(36)}-${running.length}`,
    project: task.project,
    taskId: task.id,
    status: "running",
    firstPeriod: first.key,
    lastPeriod: last.key,
    order,
    concurrency,
    downstream,
    params,
    downstreamTasks: allowed.length === all.length ? null : allowed.map(({ id }) => id),
    leftFrom: first.start,
    leftTo: last.start + 1,
    total: periods.length,
    underWay: [],
    succeeded: 0,
    unsuccessful: 0,
    createdBy: actor.name,
    createdAt: ledger.now,
    endedAt: null,
  });
  advanceBackfill(ledger, backfill);
  ledger.effects.push({ kind: "backfill", backfill });
  return backfill;
}

/** Makes the runs whose turn has come. */
export function advanceBackfill(ledger: Ledger, backfill: Backfill): void {
  if (backfill.status !== "running") return;
  const task = ledger.taskOf(backfill);
  const allowed = backfill.downstreamTasks && new Set(backfill.downstreamTasks);
  const actor: Actor = { name: backfill.createdBy, may: ({ id }) => allowed?.has(id) ?? true };
  const options = { params: backfill.params ?? undefined, downstream: backfill.downstream };
  let made = 0;
  let last: Expected | undefined;
  for (const period of walk(task, backfill.leftFrom, backfill.leftTo, backfill.order)) {
    // Periods that an hour lost to a clock change leaves empty share their start with the next.
    const full = backfill.underWay.length >= backfill.concurrency || made >= MOST_CONCURRENCY;
    if (full && period.start !== last?.start) return;
    ledger.backfills.update(
      backfill,
      backfill.order === "oldest" ? { leftFrom: period.start + 1 } : { leftTo: period.start },
    );
    const owned = ledger.stateOf(task.id, period.key);
    const taken = owned?.status === "waiting" && owned.details.backfill !== undefined;
    const run = taken
      ? undefined
      : runPeriod(ledger, actor, task, period, "backfill", options, { backfill: backfill.id });
    if (!run) ledger.backfills.update(backfill, { total: backfill.total - 1 });
    else if (run.stage !== null) ledger.backfills.update(backfill, { underWay: [...backfill.underWay, runId(run)] });
    last = period;
    made++;
  }
  if (backfill.underWay.length === 0) ledger.backfills.update(backfill, { status: "finished", endedAt: ledger.now });
}

/** Makes no more runs, and terminates those under way. */
export function cancelBackfill(ledger: Ledger, backfill: Backfill, reason: string): void {
  if (backfill.status !== "running") return;
  ledger.backfills.update(backfill, { status: "cancelled", endedAt: ledger.now });
  for (const id of backfill.underWay) {
    const run = ledger.run(id);
    if (run) stopRun(ledger, run, "terminated", reason);
  }
  // Reruns downstream no longer wait for the periods that it did not reach.
  for (const { trigger } of backfill.downstream === "all" ? ledger.taskOf(backfill).dependants : []) {
    for (const { period, reopenedAt } of ledger.judgments.by.open.list(trigger.id)) {
      if (reopenedAt !== null) addWake(ledger, trigger, period, ledger.now);
    }
  }
  ledger.effects.push({ kind: "backfill", backfill });
}

/** Periods that start in a span, a little at a time, since most callers want only the first few. */
function* walk(task: Task, start: number, end: number, order: Backfill["order"]): Generator<Expected> {
  const stride = task.cadence.grain === "minute" ? HOUR : DAY;
  for (let done = 0; done < end - start; done += stride) {
    const size = Math.min(stride, end - start - done);
    if (order === "oldest") yield* task.timeline.periods({ start: start + done, end: start + done + size });
    else yield* task.timeline.periods({ start: end - done - size, end: end - done }).toReversed();
  }
}
