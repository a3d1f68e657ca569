// Which of an input's partitions a trigger waits for.
import type { Source } from "../catalog/catalog.ts";
import { Memo } from "../catalog/memo.ts";
import type { Timeline } from "../periods/expected.ts";
import { nearestPeriod, nextDue } from "../periods/windows.ts";
import type { Period } from "../time/period.ts";
import { isMember } from "./spans.ts";

const latestKeys = new Memo<string>();

/** Whether the source's members count in what the period needs. With `match: "latest"`, in their latest period. */
export function isCounted(source: Source, period: Period | null, asOf: number): boolean {
  const subject = source.task ?? source.event;
  if (subject.spec.per === undefined) return true;
  if (source.trigger.spec.match === "period") return !source.link.needs(period as Period).uncounted;
  return isMember(subject, latestDueKey(subject.base.timeline, asOf));
}

function latestDueKey(timeline: Timeline, asOf: number): string {
  const known = latestKeys.get(`${timeline.id} ${asOf}`);
  if (known !== undefined) return known;
  const due = nearestPeriod(timeline, nextDue(timeline, asOf + 1)?.start ?? asOf, "before");
  return latestKeys.set(`${timeline.id} ${asOf}`, due?.key ?? new Date(asOf).toISOString().slice(0, 10));
}
