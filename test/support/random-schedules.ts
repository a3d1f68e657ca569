import fc from "fast-check";
import type { CalendarSpec, Recurrence, ScheduleSpec } from "../../rules/manifest.ts";
import { DAY } from "../../rules/time/days.ts";
import { addDays, clockChangeIn, dateAt } from "../../rules/time/zone.ts";

/** Half-hour changes, changes at or near midnight, and offsets of 45 minutes. */
export const AWKWARD_ZONES = [
  "Australia/Lord_Howe",
  "America/Santiago",
  "Asia/Kathmandu",
  "Europe/Berlin",
  "America/New_York",
  "Pacific/Chatham",
  "America/Nuuk",
  "America/Havana",
  "Africa/Casablanca",
];

export function scheduleOf(recurrence: Recurrence, options: Partial<ScheduleSpec> = {}): ScheduleSpec {
  const effective = { from: null, through: null };
  return {
    name: "s",
    description: "",
    recurrence,
    timeZone: "UTC",
    for: "current",
    calendar: null,
    roll: "skip",
    effective,
    catchUp: "all",
    ...options,
  };
}

export function workdays(except: string[] = [], plus: string[] = []): CalendarSpec {
  return { name: "workdays", description: "", weekdays: [1, 2, 3, 4, 5], except, plus };
}

/** A zone and one of its clock changes, or any instant if it has none. */
export const clockChanges = fc
  .tuple(fc.constantFrom(...AWKWARD_ZONES), fc.integer({ min: 0, max: 3650 }))
  .map(([zone, days]) => {
    const from = Date.UTC(2027, 0, 1 + days);
    return { zone, change: clockChangeIn(from, from + 366 * DAY, zone) ?? from };
  });

const upTo = (max: number) => fc.integer({ min: 0, max });
const someOf = (min: number, max: number) => fc.uniqueArray(fc.integer({ min, max }), { minLength: 1, maxLength: 4 });
const minuteOfDay = fc.oneof(
  upTo(1439),
  upTo(15).map((quarter) => quarter * 15),
  fc.constant(23 * 60 + 30),
);
const between = fc.oneof(
  upTo(59).map((first): [number, number] => [first, 1439]),
  fc.tuple(minuteOfDay, minuteOfDay).map(([a, b]): [number, number] => [Math.min(a, b), Math.max(a, b)]),
);
const cron = fc
  .tuple(
    fc.constantFrom("0", "45", "*/20", "10,50"),
    fc.constantFrom("*", "*", "2", "0", "1-3", "*/6"),
    fc.constantFrom("*", "*", "1-15", "*/2", "31"),
    fc.constantFrom("*", "*", "mar,oct-nov"),
    fc.constantFrom("*", "sun", "1-5"),
  )
  .map((fields) => fields.join(" "));

export function schedulesAround({ zone, change }: { zone: string; change: number }): fc.Arbitrary<ScheduleSpec> {
  const date = fc.integer({ min: -3, max: 3 }).map((days) => addDays(dateAt(change, zone), days));
  const monthDays = fc.uniqueArray(
    fc.oneof(
      date.map((near) => Number(near.slice(8))),
      fc.constantFrom(1, "last" as const),
    ),
    { minLength: 1, maxLength: 3 },
  );
  const every = <Name extends string>(name: Name) => fc.constant(name);
  const recurrence = fc.oneof(
    fc.record({ every: every("minute"), step: fc.constantFrom(7, 15, 30, 40, 45, 90, 120), between }),
    fc.record({ every: every("hour"), step: fc.constantFrom(1, 1, 2, 3, 7), between }),
    fc.record({ every: every("hours"), hours: someOf(0, 5), minute: upTo(59) }),
    fc.record({ every: every("day"), at: minuteOfDay }),
    fc.record({ every: every("week"), on: someOf(1, 7), at: minuteOfDay }),
    fc.record({ every: every("month"), on: monthDays, at: minuteOfDay }),
    fc.record({ every: every("year"), months: fc.constant([3, 4, 10]), on: monthDays, at: minuteOfDay }),
    fc.record({ every: every("once"), date, second: minuteOfDay.map((minute) => minute * 60 + 30) }),
    fc.record({ every: every("cron"), cron }),
  );
  const dates = fc.array(date, { maxLength: 3 });
  const options = fc.record({
    name: fc.constantFrom("a", "b", "c"),
    for: fc.constantFrom("current", "previous"),
    calendar: fc.option(
      fc.tuple(dates, dates).map(([except, plus]) => workdays(except, plus)),
      { freq: 2 },
    ),
    roll: fc.constantFrom("skip", "next", "previous"),
    effective: fc.oneof(
      { weight: 4, arbitrary: fc.constant({ from: null, through: null }) },
      date.map((from) => ({ from, through: addDays(from, 3) })),
    ),
  });
  return fc.tuple(recurrence, options).map(([chosen, rest]) => scheduleOf(chosen, { ...rest, timeZone: zone }));
}
