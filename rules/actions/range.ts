// The periods of a range, for backfills and for marking many periods as succeeded.

import type { Task } from "../catalog/catalog.ts";
import { periodNamed } from "../catalog/lookup.ts";
import type { Backfill } from "../ledger/records.ts";
import { type GivenPartition, hasDimensions, noMembers, partitionsOf } from "../partitions/select.ts";
import { isMember } from "../partitions/spans.ts";
import type { Expected, Timeline } from "../periods/expected.ts";
import { Refusal } from "../refusal.ts";
import { DAY, HOUR } from "../time/days.ts";
import { periodOfKey, readKey, type Span } from "../time/period.ts";

export const MAX_PERIODS = 50_000;
const MAX_RANGE_YEARS = 50;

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
    `A range can hold at most ${MAX_PERIODS} periods and span ${MAX_RANGE_YEARS} years.`,
    { fix: "Split it." },
  );
  if (last.start - first.start > MAX_RANGE_YEARS * 366 * DAY) throw tooLarge;
  const periods: Expected[] = [];
  for (const period of periodsStartingIn(task, first.start, Math.max(last.end, last.start + 1), "oldest")) {
    if (periods.push(period) > MAX_PERIODS) throw tooLarge;
  }
  if (periods.length > 0) return periods;
  const why = task.cadence.grain === "day" ? `: ${task.timeline.whyNot(periodNamed(task, from).key)}` : "";
  throw new Refusal("invalid", `Task "${task.name}" has no period from ${from} through ${through}${why}.`, {
    field: "from",
    fix: "`tidegate run` runs a period that is not expected.",
  });
}

/** The partitions that have a period in a range. A task without `per` is its own one partition. */
export function partitionsInRange(
  task: Task,
  given: GivenPartition | undefined,
  range: { from: string; through: string },
): Task[] {
  const all = partitionsOf(task, given);
  if (!hasDimensions(task)) return all;
  const periods = periodsInRange(task, range.from, range.through);
  // Most partitions share a timeline.
  const hasPeriod = new Map<Timeline, boolean>();
  const found = all.filter((each) => {
    if (!hasPeriod.has(each.timeline))
      hasPeriod.set(
        each.timeline,
        periods.some(({ key }) => isMember(each, key)),
      );
    return hasPeriod.get(each.timeline);
  });
  if (found.length > 0) return found;
  throw noMembers(task, ` from ${range.from} through ${range.through}`);
}

/** Periods that start in a span, a little at a time, since most callers want only the first few. */
export function* periodsStartingIn(
  task: Task,
  start: number,
  end: number,
  order: Backfill["order"],
): Generator<Expected> {
  const stride = task.cadence.grain === "minute" ? HOUR : DAY;
  for (let done = 0; done < end - start; done += stride) {
    const size = Math.min(stride, end - start - done);
    if (order === "oldest") yield* task.timeline.periods({ start: start + done, end: start + done + size });
    else yield* task.timeline.periods({ start: end - done - size, end: end - done }).toReversed();
  }
}
