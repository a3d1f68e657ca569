// Which periods a task, a trigger or an event is expected to have, now and as it was declared in the past.
import { type Cadences, type DerivedCadence, type Era, holdsOwnPeriod } from "./cadence.ts";
import { acrossEras } from "./eras.ts";
import type { Grain } from "./manifest.ts";
import { Memo } from "./memo.ts";
import { grainOf, type Period, periodOfKey, periodsIn, type Span } from "./time/period.ts";
import { timetableOf } from "./time/timetable.ts";
import { coversWindow, periodsInWindow } from "./windows.ts";

export interface Expected extends Period {
  /** When it falls due: its scheduled time, or that of the inputs that it waits for. */
  at: number;
}

export interface Timeline {
  /** Equal for timelines with the same content. */
  id: string;
  grain: Grain;
  timeZone: string;
  /** How many derived cadences nest in it. */
  depth: number;
  /** No period starts at or after this. */
  endsAt: number | null;
  /** Those whose start is in the span, in order. */
  periods(span: Span): Expected[];
  find(key: string): Expected | undefined;
  /** For a key that it lacks, a clause that says why. */
  whyNot(key: string): string;
  /** The parts to match one by one, if it has changed: they may differ in grain and zone. */
  eras?: { timeline: Timeline; until: number }[];
}

export class Timelines {
  readonly #cadences: Cadences;
  readonly #byId = new Map<string, Timeline>();

  constructor(cadences: Cadences) {
    this.#cadences = cadences;
  }

  of(cadence: string, past: readonly Era[] = []): Timeline {
    const id = past.length === 0 ? cadence : cadence + JSON.stringify(past);
    let timeline = this.#byId.get(id);
    if (!timeline) {
      timeline = past.length === 0 ? this.#compile(cadence) : this.#withEras(id, cadence, past);
      this.#byId.set(id, timeline);
    }
    return timeline;
  }

  #compile(id: string): Timeline {
    const cadence = this.#cadences.get(id);
    if (cadence.kind === "derived") return this.#derived(id, cadence);
    if (cadence.kind === "every") return everyPeriod(id, cadence.grain, cadence.timeZone);
    const timetable = timetableOf(cadence.schedules);
    return {
      id,
      depth: 0,
      grain: timetable.grain,
      timeZone: timetable.timeZone,
      endsAt: timetable.endsAt,
      periods: (span) => timetable.periods(span),
      find: (key) => timetable.find(key),
      whyNot: (key) => timetable.whyNot(key),
    };
  }

  #derived(id: string, { grain, timeZone, join, inputs: declared }: DerivedCadence): Timeline {
    const inputs = declared.map(({ cadence, window }) => ({ timeline: this.of(cadence), window }));
    const counted = inputs.filter(({ window }) => holdsOwnPeriod(window)).map(({ timeline }) => timeline);
    const pick = join === "all" ? Math.max : Math.min;
    const known = new Memo<Expected | null>();

    const expect = (period: Period): Expected | null => {
      const own = counted.map((timeline) => coversWindow(timeline, period, timeZone));
      const has = (periods: Expected[]): boolean => periods.length > 0;
      if (own.length > 0 && !(join === "all" ? own.every(has) : own.some(has))) return null;
      // Inputs that step several hours at a time pass their whole span on.
      const ends = own.flatMap(([first]) => (first?.key === period.key && grain !== "day" ? [first.end] : []));
      const spanned = { start: period.start, end: ends.length > 0 ? Math.min(...ends) : period.end };
      const dues = inputs.flatMap(
        ({ timeline, window }) => periodsInWindow(timeline, spanned, timeZone, window).at(-1)?.at ?? [],
      );
      return {
        key: period.key,
        start: period.start,
        end: spanned.end,
        at: dues.length > 0 ? pick(...dues) : period.start,
      };
    };
    const remembered = (period: Period): Expected | null => {
      const found = known.get(period.key);
      return found === undefined ? known.set(period.key, expect(period)) : found;
    };

    const ends = counted.map(({ endsAt }) => endsAt ?? Number.POSITIVE_INFINITY);
    const endsAt = join === "all" ? Math.min(...ends) : Math.max(...ends);
    return {
      id,
      grain,
      timeZone,
      depth: 1 + Math.max(...inputs.map(({ timeline }) => timeline.depth)),
      endsAt: Number.isFinite(endsAt) ? endsAt : null,
      periods: (span) => periodsIn(span, grain, timeZone).flatMap((period) => remembered(period) ?? []),
      find: (key) => (grainOf(key) === grain ? (remembered(periodOfKey(key, timeZone)) ?? undefined) : undefined),
      whyNot(key) {
        if (grainOf(key) !== grain) return `its periods are ${grain}s`;
        const period = periodOfKey(key, timeZone);
        const absent = counted.find((timeline) => coversWindow(timeline, period, timeZone).length === 0);
        return absent?.grain === grain ? absent.whyNot(key) : "an input has no period then";
      },
    };
  }

  #withEras(id: string, cadence: string, past: readonly Era[]): Timeline {
    const current = this.of(cadence);
    const eras = [
      ...past.map((era) => ({ timeline: this.of(era.cadence), until: era.until })),
      { timeline: current, until: Number.POSITIVE_INFINITY },
    ];
    const lastChange = past.at(-1)?.until ?? 0;
    return {
      ...current,
      id,
      eras,
      endsAt: current.endsAt === null ? null : Math.max(current.endsAt, lastChange),
      periods: (span) => acrossEras(eras, (timeline) => timeline.periods(span)),
      find: (key) => acrossEras(eras, (timeline) => [timeline.find(key) ?? []].flat())[0],
      whyNot: (key) => (current.find(key) ? "it was not declared when it fell due" : current.whyNot(key)),
    };
  }
}

function everyPeriod(id: string, grain: Grain, timeZone: string): Timeline {
  const expect = ({ key, start, end }: Period): Expected => ({ key, start, end, at: start });
  return {
    id,
    grain,
    timeZone,
    depth: 0,
    endsAt: null,
    periods: (span) => periodsIn(span, grain, timeZone).map(expect),
    find: (key) => (grainOf(key) === grain ? expect(periodOfKey(key, timeZone)) : undefined),
    whyNot: () => `its periods are ${grain}s`,
  };
}
