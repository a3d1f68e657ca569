// Which of an input's periods lie in a window. Day keys match by date; hour and minute keys match by instant.

import { isOnDay } from "../time/calendar.ts";
import { DAY, HOUR } from "../time/days.ts";
import { GRAIN_LENGTH, grainOf, type Period, periodOfKey, type Span } from "../time/period.ts";
import { spanOver } from "../time/window.ts";
import { dateAt } from "../time/zone.ts";
import type { Window } from "./cadence.ts";
import { acrossEras } from "./eras.ts";
import type { Expected, Timeline } from "./expected.ts";

/** If an input has no period in its window, an earlier one is looked for this far back. */
export const LOOK_BACK_DAYS = 400;
/** The length of a day on which the clocks go back two hours. No key spans more. */
export const MAX_PERIOD_MS = DAY + 2 * HOUR;

/** A day is the same date in another zone, and so starts at another instant. An hour or a minute stays as it is. */
export function periodInZone(period: Period, zone: string): Period {
  return grainOf(period.key) === "day" ? periodOfKey(period.key, zone) : period;
}

export function windowSpan(period: Span, zone: string, window: Window | null): Span {
  return window ? spanOver(period.start, zone, window.unit, window.from, window.to) : period;
}

/** The timeline's periods that start during `period`. A timeline with longer keys gives the one that holds its start. */
export function periodsDuring(timeline: Timeline, period: Period, zone: string): Expected[] {
  const found = periodsInSpan(timeline, period, zone);
  return timeline.grain === grainOf(period.key)
    ? found.filter((each) => periodInZone(each, zone).start >= period.start)
    : found;
}

/** The first of `periodsDuring`, without listing all the minutes of a day to find it. */
export function firstDuring(timeline: Timeline, period: Period, zone: string): Expected | undefined {
  const goesByInstant = timeline.grain !== "day" && !timeline.eras;
  const atStart = goesByInstant ? timeline.periods({ start: period.start, end: period.start + 1 })[0] : undefined;
  return atStart ?? periodsDuring(timeline, period, zone)[0];
}

export function periodsInWindow(timeline: Timeline, period: Span, zone: string, window: Window | null): Expected[] {
  const found = periodsInSpan(timeline, windowSpan(period, zone, window), zone);
  return typeof window?.unit === "object" ? found.filter((each) => isOnCountedDay(window, each, zone)) : found;
}

/** A window that counts a calendar's on days leaves out the periods of its off days. */
export function isOnCountedDay(window: Window | null, period: Period, zone: string): boolean {
  return typeof window?.unit !== "object" || isOnDay(window.unit, dateAt(periodInZone(period, zone).start, zone));
}

/** The periods that start in a span, whose dates are those of `zone`. A longer period that holds the span's start comes first. */
export function periodsInSpan(timeline: Timeline, span: Span, zone: string): Expected[] {
  if (timeline.eras) return acrossEras(timeline.eras, (era) => periodsInSpan(era, span, zone));
  const last = Math.max(span.start, span.end - 1);
  if (timeline.grain === "day") {
    const { start } = periodOfKey(dateAt(span.start, zone), timeline.timeZone);
    const { end } = periodOfKey(dateAt(last, zone), timeline.timeZone);
    return timeline.periods({ start, end });
  }
  const starting = timeline.periods({ start: span.start, end: last + 1 });
  if (starting[0]?.start === span.start) return starting;
  const holder = nearestPeriod(timeline, span.start, "before", MAX_PERIOD_MS);
  const holds = holder && holder.end > span.start && holder.end - holder.start > span.end - span.start;
  return holds ? [holder, ...starting] : starting;
}

/** The nearest period that starts before an instant, or from it on. */
export function nearestPeriod(
  timeline: Timeline,
  instant: number,
  side: "before" | "from",
  limit = LOOK_BACK_DAYS * DAY,
): Expected | undefined {
  // Each round searches four times as far, so a near period is cheap to find and a distant one takes few rounds.
  let near = 0;
  while (near < limit) {
    const far = Math.min(near === 0 ? GRAIN_LENGTH[timeline.grain] : near * 4, limit);
    const found =
      side === "before"
        ? timeline.periods({ start: instant - far, end: instant - near }).at(-1)
        : timeline.periods({ start: instant + near, end: instant + far })[0];
    if (found) return found;
    near = far;
  }
  return undefined;
}

/** The first period that falls due at or after an instant. Periods fall due in order. */
export function nextDue(timeline: Timeline, instant: number): Expected | undefined {
  let period = nearestPeriod(timeline, instant, "before") ?? nearestPeriod(timeline, instant, "from");
  while (period && period.at >= instant) {
    const earlier = nearestPeriod(timeline, period.start, "before");
    if (!earlier || earlier.at < instant) return period;
    period = earlier;
  }
  while (period && period.at < instant) period = nearestPeriod(timeline, period.start + 1, "from");
  return period;
}
