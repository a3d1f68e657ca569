import fc from "fast-check";
import { expect, test } from "vitest";
import { clockChanges, scheduleOf, schedulesAround } from "../../test/support/random-schedules.ts";
import { DAY, HOUR, MINUTE } from "./days.ts";
import { comparePeriods, grainOf, periodAt, periodOfKey, periodsIn, readKey } from "./period.ts";
import { timetableOf } from "./timetable.ts";
import { utcPatternsOf } from "./utc-patterns.ts";

const SEEDED = { seed: 2027, numRuns: 400 };
const around = (instant, days) => ({ start: instant - days * DAY, end: instant + days * DAY });
const pairs = (items) => items.slice(1).map((item, index) => [items[index], item]);
const withSchedules = (maxLength) =>
  clockChanges.chain((place) =>
    fc.tuple(fc.constant(place), fc.array(schedulesAround(place), { minLength: 1, maxLength })),
  );

test("units tile, and each key leads back to its unit", () => {
  fc.assert(
    fc.property(clockChanges, fc.constantFrom("minute", "hour", "day"), ({ zone, change }, grain) => {
      const periods = periodsIn(around(change, grain === "minute" ? 0.1 : 2), grain, zone);
      expect(pairs(periods).filter(([a, b]) => a.end !== b.start)).toEqual([]);
      expect(periods.map(({ key }) => periodOfKey(readKey(key, grain, zone), zone))).toEqual(periods);
      expect(periods.map(({ end }) => periodAt(end - 1, grain, zone))).toEqual(periods);
    }),
    { ...SEEDED, numRuns: 150 },
  );
});

test("keys are unique and ordered, and firings, periods and find agree", () => {
  fc.assert(
    fc.property(withSchedules(3), fc.integer({ min: -30, max: 30 }), ([{ zone, change }, schedules], hours) => {
      const { periods, firings, find, grain, endsAt } = timetableOf(schedules);
      const all = periods(around(change, 5));
      expect(new Set(all.map(({ key }) => key)).size).toBe(all.length);
      expect(pairs(all).filter(([a, b]) => comparePeriods(a, b) >= 0 || a.end > b.start)).toEqual([]);
      expect(
        all.filter((due) => due.at < due.start || due.end < due.start || due.start > (endsAt ?? Infinity)),
      ).toEqual([]);
      expect(all.filter(({ key, start }) => grainOf(key) !== grain || periodOfKey(key, zone).start !== start)).toEqual(
        [],
      );
      expect(all.map(({ key }) => find(key))).toEqual(all);

      const cut = change + hours * HOUR;
      const { start, end } = around(change, 2);
      const fired = all.filter(({ at }) => at >= start && at < end).sort((a, b) => a.at - b.at);
      expect([...firings(start, cut), ...firings(cut, end)]).toEqual(fired);
      const started = all.filter((due) => due.start >= start && due.start < end);
      expect([...periods({ start, end: cut }), ...periods({ start: cut, end })]).toEqual(started);
    }),
    SEEDED,
  );
});

test("the periods of a schedule that covers the day tile, and a previous one has ended when it fires", () => {
  const allDay = fc.oneof(
    fc.integer({ min: 5, max: 180 }).map((step) => ({ every: "minute", step, between: [0, 1439] })),
    fc
      .tuple(fc.constantFrom(1, 1, 2, 3, 5, 12), fc.nat(59))
      .map(([step, minute]) => ({ every: "hour", step, between: [minute, 1439] })),
    fc.nat(1439).map((at) => ({ every: "day", at })),
    fc.constantFrom("*/10 * * * *", "*/10 0-23 * * *", "30 */4 * * *").map((cron) => ({ every: "cron", cron })),
  );
  fc.assert(
    fc.property(
      clockChanges,
      allDay,
      fc.constantFrom("current", "previous"),
      ({ zone, change }, recurrence, period) => {
        const periods = timetableOf([scheduleOf(recurrence, { timeZone: zone, for: period })]).periods(
          around(change, 2),
        );
        expect(periods.length).toBeGreaterThan(2);
        expect(pairs(periods).filter(([a, b]) => a.end !== b.start)).toEqual([]);
        if (period === "previous") expect(periods.filter(({ end, at }) => end > at)).toEqual([]);
      },
    ),
    SEEDED,
  );
});

test("the UTC patterns match every firing", () => {
  fc.assert(
    fc.property(withSchedules(1), ([{ change }, [schedule]]) => {
      fc.pre(schedule.recurrence.every !== "once");
      const patterns = utcPatternsOf(schedule);
      const missed = [...timetableOf([schedule]).firings(change - 16 * DAY, change + 16 * DAY)].filter(({ at }) => {
        const date = new Date(at);
        return !patterns.some(
          ({ month, monthDays, weekdays, minutesOfDay }) =>
            month === date.getUTCMonth() + 1 &&
            monthDays.includes(date.getUTCDate()) &&
            weekdays.includes(date.getUTCDay() || 7) &&
            minutesOfDay.includes((at % DAY) / MINUTE),
        );
      });
      expect(missed).toEqual([]);
    }),
    SEEDED,
  );
});
