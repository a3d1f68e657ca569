import type { Window } from "../periods/cadence.ts";
import type { Expected, Timeline } from "../periods/expected.ts";
import { coveredPeriod, matchesByCoverage, type Need, periodsNeeded } from "../periods/needed.ts";
import {
  isOnCountedDay,
  LOOK_BACK_DAYS,
  MAX_PERIOD_MS,
  nearestPeriod,
  periodInZone,
  periodsInWindow,
  windowSpan,
} from "../periods/windows.ts";
import { DAY } from "../time/days.ts";
import { grainOf, type Period, periodAt, periodOfKey, type Span } from "../time/period.ts";
import { spanOver } from "../time/window.ts";
import { dateAt } from "../time/zone.ts";
import { Memo } from "./memo.ts";

export interface Needs {
  periods: Expected[];
  /** They come from an earlier window, since the period's own has nothing. */
  lookedBack: boolean;
  /** Why there are none. */
  absent: string | null;
  /** There are none because the input is a partition whose members do not count then. It is not waited for. */
  uncounted?: true;
}

export type PeriodLink = Pick<Link, "needs" | "holders">;

const keys = new WeakMap<Needs, Set<string>>();

function keysOf(needs: Needs): Set<string> {
  const known = keys.get(needs) ?? new Set(needs.periods.map(({ key }) => key));
  keys.set(needs, known);
  return known;
}

/** Maps a trigger's periods to those of one input, and back. Triggers of the same shape share one. */
export class Link {
  readonly #waiting: Timeline;
  readonly #input: Timeline;
  readonly #window: Window | null;
  readonly #looksBack: boolean;
  readonly #needs = new Memo<Needs>();
  readonly #holders = new Memo<Expected[]>();

  constructor(waiting: Timeline, input: Timeline, window: Window | null, looksBack: boolean) {
    this.#waiting = waiting;
    this.#input = input;
    this.#window = window;
    this.#looksBack = looksBack;
  }

  /** The input's periods that must be met for one of the trigger's. */
  needs(period: Period): Needs {
    return this.#needs.get(period.key) ?? this.#needs.set(period.key, this.#findNeeds(period));
  }

  /** The trigger's periods that need one of the input's. */
  holders(period: Period): Expected[] {
    return this.#holders.get(period.key) ?? this.#holders.set(period.key, this.#findHolders(period));
  }

  #findNeeds(period: Period): Needs {
    const zone = this.#waiting.timeZone;
    const need: Need = { period, coverage: this.#waiting.coverage(period.key), zone, window: this.#window };
    const periods = periodsNeeded(this.#input, need);
    if (periods.length > 0) return { periods, lookedBack: false, absent: null };
    const none = (absent: string): Needs => ({ periods, lookedBack: false, absent });
    if (!this.#looksBack) return none("has no period in its window");

    const { start } = windowSpan(coveredPeriod(need), zone, this.#window);
    const { endsAt, grain, timeZone } = this.#input;
    const from = grain === "day" ? periodOfKey(dateAt(start, zone), timeZone).start : start;
    if (endsAt !== null && from >= endsAt) return none("has a schedule that has ended");
    const tooOld = `has no period in the ${LOOK_BACK_DAYS} days before its window`;
    if (matchesByCoverage(this.#input, need)) {
      const covering = this.#lastCoveringBefore(start);
      return covering ? { periods: [covering], lookedBack: true, absent: null } : none(tooOld);
    }
    // Its past may have had other keys, which match by instant where these match by date.
    let latest = nearestPeriod(this.#input, Math.max(from, start), "before");
    while (latest && !(periodInZone(latest, zone).start < start && isOnCountedDay(this.#window, latest, zone)))
      latest = nearestPeriod(this.#input, latest.start, "before", latest.start - from + LOOK_BACK_DAYS * DAY);
    if (!latest) return none(tooOld);
    const earlier = this.#earlierWindow(period, periodInZone(latest, zone));
    return { periods: earlier.length > 0 ? earlier : [latest], lookedBack: true, absent: null };
  }

  /** The input's last period whose data ends by an instant. Its key may lie after that. */
  #lastCoveringBefore(instant: number): Expected | undefined {
    const span = { start: instant - LOOK_BACK_DAYS * DAY, end: instant + this.#input.maxCoverageDistance };
    return this.#input.periods(span).findLast((period) => this.#coveredByInput(period).end <= instant);
  }

  /** What one of the input's periods covers, laid in the trigger's zone. */
  #coveredByInput(period: Period): Span {
    const zone = this.#waiting.timeZone;
    return coveredPeriod({ period: periodInZone(period, zone), coverage: this.#input.coverage(period.key), zone });
  }

  /** What the window holds once it has been moved back just far enough to hold `latest`. */
  #earlierWindow(period: Period, latest: Period): Expected[] {
    const zone = this.#waiting.timeZone;
    const window = this.#window;
    if (window) return periodsInWindow(this.#input, latest, zone, { ...window, from: 0, to: 0 });
    if (grainOf(period.key) === "day")
      return periodsInWindow(this.#input, periodAt(latest.start, "day", zone), zone, null);
    const length = Math.max(period.end - period.start, 1);
    const start = period.start - Math.ceil((period.start - latest.start) / length) * length;
    return periodsInWindow(this.#input, { start, end: start + length }, zone, null);
  }

  #findHolders(period: Period): Expected[] {
    const waiting = this.#waiting;
    const holds = (each: Expected): boolean => keysOf(this.needs(each)).has(period.key);
    const keyed = periodInZone(period, waiting.timeZone);
    const covered = this.#coveredByInput(period);
    const near = this.#searchSpan({
      start: Math.min(keyed.start, covered.start),
      end: Math.max(keyed.end, covered.end),
    });
    const span = { start: near.start - waiting.maxCoverageDistance, end: near.end + waiting.maxCoverageDistance };
    const start = nearestPeriod(waiting, span.start, "before", MAX_PERIOD_MS)?.start ?? span.start;
    const holders = waiting.periods({ start, end: span.end }).filter(holds);
    // Later periods look back to it, up to the first that has something newer.
    for (let from = span.end; this.#looksBack; ) {
      const next = nearestPeriod(waiting, from, "from");
      const sharingStart = next ? waiting.periods({ start: next.start, end: next.start + 1 }).filter(holds) : [];
      if (!next || sharingStart.length === 0) break;
      holders.push(...sharingStart);
      from = next.start + 1;
    }
    return holders;
  }

  /** Where to look for the trigger's periods whose windows hold some of a span: each overlaps this span. */
  #searchSpan({ start, end }: Span): Span {
    const zone = this.#waiting.timeZone;
    const window = this.#window;
    const last = Math.max(start, end - 1);
    if (!window) return { start, end: last + 1 };
    // Counting on days from an off day is not symmetric, so go one further each way.
    const slack = typeof window.unit === "object" ? 1 : 0;
    return {
      start: spanOver(start, zone, window.unit, -window.to - slack, -window.to - slack).start,
      end: spanOver(last, zone, window.unit, slack - window.from, slack - window.from).end,
    };
  }
}
