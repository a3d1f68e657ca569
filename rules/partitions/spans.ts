// When a member counts. The ends of a span are dates, and a period counts if any of its dates is in a span.
import type { Timeline } from "../periods/expected.ts";
import { dateOfDay } from "../time/days.ts";
import { addDays } from "../time/zone.ts";
import type { MemberSpan, Partition } from "./partition.ts";

export const ALWAYS: readonly MemberSpan[] = [{ from: null, through: null }];

const BEFORE_ALL = "";
const AFTER_ALL = "~";

const startOf = ({ from }: MemberSpan): string => from ?? BEFORE_ALL;
const endOf = ({ through }: MemberSpan): string => through ?? AFTER_ALL;

export function isAlways(spans: readonly MemberSpan[]): boolean {
  return spans[0]?.from === null && spans[0].through === null;
}

export function overlapsDates(spans: readonly MemberSpan[], first: string, last = first): boolean {
  return spans.some((span) => startOf(span) <= last && first <= endOf(span));
}

/** A period that covers a month counts if the member did on any day of it, so a departed one still gets its close. */
export function countsIn(spans: readonly MemberSpan[], timeline: Pick<Timeline, "coverage">, key: string): boolean {
  const covered = timeline.coverage(key);
  if (!covered) return overlapsDates(spans, key.slice(0, 10));
  return overlapsDates(spans, dateOfDay(covered.firstDay), dateOfDay(covered.endDay - 1));
}

/** Whether a task, an event or a trigger counts for a period. One that is no partition always does. */
export function isMember(subject: { partition: Partition | null; timeline: Timeline }, key: string): boolean {
  return subject.partition === null || countsIn(subject.partition.spans, subject.timeline, key);
}

export function intersection(some: readonly MemberSpan[], others: readonly MemberSpan[]): readonly MemberSpan[] {
  if (isAlways(some)) return others;
  if (isAlways(others)) return some;
  return some
    .flatMap((a) =>
      others.map((b) => ({
        from: startOf(a) > startOf(b) ? a.from : b.from,
        through: endOf(a) < endOf(b) ? a.through : b.through,
      })),
    )
    .filter((span) => startOf(span) <= endOf(span));
}

/** The spans and one more, with those made one that overlap, or that are at most `daysApart`. */
export function union(spans: readonly MemberSpan[], added: MemberSpan, daysApart = 0): MemberSpan[] {
  const merged: MemberSpan[] = [];
  for (const span of [...spans, added].sort((a, b) => (startOf(a) < startOf(b) ? -1 : 1))) {
    const last = merged.at(-1);
    const touches = last && (last.through === null || startOf(span) <= addDays(last.through, daysApart));
    if (!last || !touches) merged.push({ ...span });
    else if (endOf(span) > endOf(last)) last.through = span.through;
  }
  return merged;
}

/** No date before this one counts in only one of the two. It is `undefined` if they are the same. */
export function firstDifference(some: readonly MemberSpan[], others: readonly MemberSpan[]): string | undefined {
  const edges = [...some, ...others].flatMap((span) => [startOf(span), span.through ? addDays(span.through, 1) : []]);
  return edges
    .flat()
    .sort()
    .find((date) => overlapsDates(some, date) !== overlapsDates(others, date));
}

/** As in "from 2027-03-02 through 2027-03-09". */
export function spansInWords(spans: readonly MemberSpan[]): string {
  if (isAlways(spans)) return "always";
  const each = spans.map(({ from, through }) => [from && `from ${from}`, through && `through ${through}`]);
  return each.map((ends) => ends.filter(Boolean).join(" ")).join(" and ") || "in no period";
}
