// Turns a cadence, and those that it replaced, into a timeline that can be asked for periods.

import { Memo } from "../catalog/memo.ts";
import type { Grain } from "../manifest.ts";
import { type Coverage, isSameCoverage, MAX_DAYS_IN } from "../time/coverage.ts";
import { grainOf, type Period, periodOfKey, periodsIn } from "../time/period.ts";
import { timetableOf } from "../time/timetable.ts";
import { type Cadences, type DerivedCadence, type Era, holdsOwnPeriod } from "./cadence.ts";
import { acrossEras, coverageAcrossEras } from "./eras.ts";
import type { Expected, Timeline } from "./expected.ts";
import { lastNeeded } from "./needed.ts";
import { firstDuring } from "./windows.ts";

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
      coverage: (key) => timetable.coverage(key),
      maxCoverageDistance: timetable.maxCoverageDistance,
      whyNot: (key) => timetable.whyNot(key),
    };
  }

  #derived(id: string, { grain, timeZone, join, inputs: declared }: DerivedCadence): Timeline {
    const inputs = declared.map(({ cadence, window }) => ({ timeline: this.of(cadence), window }));
    const counted = inputs.filter(({ window }) => holdsOwnPeriod(window)).map(({ timeline }) => timeline);
    const pick = join === "all" ? Math.max : Math.min;
    const known = new Memo<Expected | null>();
    const maxCoverageDistance = grain === "day" ? Math.max(0, ...counted.map((each) => each.maxCoverageDistance)) : 0;
    const coverages = new Memo<Coverage | null>();
    const coverage = (key: string): Coverage | undefined => {
      if (maxCoverageDistance === 0) return undefined;
      if (coverages.get(key) === undefined)
        coverages.set(key, inheritedCoverage(counted, join, periodOfKey(key, timeZone), timeZone) ?? null);
      return coverages.get(key) ?? undefined;
    };

    const expect = (period: Period): Expected | null => {
      const own = counted.map((timeline) => firstDuring(timeline, period, timeZone));
      const has = (first: Expected | undefined): boolean => first !== undefined;
      if (own.length > 0 && !(join === "all" ? own.every(has) : own.some(has))) return null;
      // After an input whose period 06 runs from 06:00 to 09:00, the period 06 also ends at 09:00.
      const ends = own.flatMap((first) => (first?.key === period.key && grain !== "day" ? [first.end] : []));
      const spanned = { key: period.key, start: period.start, end: ends.length > 0 ? Math.min(...ends) : period.end };
      const need = { period: spanned, coverage: coverage(period.key), zone: timeZone };
      const dues = inputs.flatMap(({ timeline, window }) => lastNeeded(timeline, { ...need, window })?.at ?? []);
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
      coverage,
      maxCoverageDistance,
      whyNot(key) {
        if (grainOf(key) !== grain) return `its periods are ${grain}s`;
        const period = periodOfKey(key, timeZone);
        const absent = counted.find((timeline) => !firstDuring(timeline, period, timeZone));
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
    const maxCoverageDistance = Math.max(...eras.map(({ timeline }) => timeline.maxCoverageDistance));
    const lastChange = past.at(-1)?.until ?? 0;
    return {
      ...current,
      id,
      eras,
      endsAt: current.endsAt === null ? null : Math.max(current.endsAt, lastChange),
      periods: (span) => acrossEras(eras, (timeline) => timeline.periods(span)),
      find: (key) => acrossEras(eras, (timeline) => [timeline.find(key) ?? []].flat())[0],
      coverage: (key) => (maxCoverageDistance > 0 ? coverageAcrossEras(eras, current, key) : undefined),
      maxCoverageDistance,
      whyNot: (key) => (current.find(key) ? "it was not declared when it fell due" : current.whyNot(key)),
    };
  }
}

/** A task after a monthly task is monthly too. With `join: "any"`, that needs all inputs of that day to agree. */
function inheritedCoverage(inputs: Timeline[], join: "all" | "any", day: Period, zone: string): Coverage | undefined {
  const present = inputs.filter((input) => firstDuring(input, day, zone) !== undefined);
  const coverages = (present.length > 0 ? present : inputs).map((input) => input.coverage(day.key));
  if (join === "any") return coverages.every((each) => isSameCoverage(each, coverages[0])) ? coverages[0] : undefined;
  return coverages.filter((each) => each !== undefined).sort((a, b) => MAX_DAYS_IN[b.unit] - MAX_DAYS_IN[a.unit])[0];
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
    coverage: () => undefined,
    maxCoverageDistance: 0,
    whyNot: () => `its periods are ${grain}s`,
  };
}
