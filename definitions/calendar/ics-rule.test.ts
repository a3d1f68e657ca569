import fc from "fast-check";
import rrule from "rrule";
import { expect, test } from "vitest";
import { DAY, dateOfDay, dayOfDate, firstOfWeek } from "../../rules/time/days.ts";
import { readRule } from "./ics-rule.ts";
import { ruleDays } from "./ics-rule-days.ts";

const WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
const some = (item, maxLength = 3) => fc.uniqueArray(item, { minLength: 1, maxLength });
const position = (max) => fc.integer({ min: -max, max }).filter((value) => value !== 0);
const weekday = fc.constantFrom(...WEEKDAYS);
const numbered = (max) => some(fc.tuple(position(max), weekday).map((parts) => parts.join("")));
const BYMONTH = some(fc.integer({ min: 1, max: 12 }));
const BYMONTHDAY = some(position(28));
const BYDAY = some(weekday, 5);
const BYSETPOS = fc.constantFrom([1], [-1], [1, -1]);
const shape = (FREQ, parts) => fc.record({ FREQ: fc.constant(FREQ), ...parts });

// Each shape gives days now and then, since rrule searches up to the year 9999 for a rule that gives none.
const shapes = fc.oneof(
  shape("DAILY", {}),
  shape("DAILY", { BYMONTH, BYDAY }),
  shape("WEEKLY", {}),
  shape("WEEKLY", { BYDAY, BYMONTH }),
  shape("WEEKLY", { BYDAY, BYSETPOS }),
  shape("MONTHLY", {}),
  shape("MONTHLY", { BYMONTHDAY: some(position(31)), BYSETPOS }),
  shape("MONTHLY", { BYMONTHDAY, BYDAY }),
  shape("MONTHLY", { BYDAY: numbered(5) }),
  shape("MONTHLY", { BYDAY, BYSETPOS }),
  shape("YEARLY", {}),
  shape("YEARLY", { BYMONTH, BYMONTHDAY }),
  shape("YEARLY", { BYMONTH, BYDAY: numbered(4) }),
  shape("YEARLY", { BYDAY: numbered(52) }),
  shape("YEARLY", { BYDAY, BYSETPOS }),
  shape("YEARLY", { BYYEARDAY: some(position(366)) }),
  shape("YEARLY", { BYWEEKNO: some(position(51).filter((week) => Math.abs(week) > 1)), BYDAY }),
);
const refuse = (cause) => {
  throw new Error(cause);
};
const datesOf = (text, start, last) => ruleDays(readRule(text, refuse), start, last, () => {}).map(dateOfDay);

test("a rule gives the same days as in the rrule package", () => {
  const days = fc.integer({ min: dayOfDate("2024-01-01"), max: dayOfDate("2030-01-01") });
  const property = fc.property(shapes, fc.constantFrom(1, 1, 2, 5), weekday, days, (parts, INTERVAL, WKST, day) => {
    const text = Object.entries({ ...parts, INTERVAL, WKST })
      .map((part) => part.join("="))
      .join(";");
    // rrule counts BYSETPOS in the first week from the start, where the standard counts the whole week.
    const start = parts.FREQ === "WEEKLY" && parts.BYSETPOS ? firstOfWeek(day, 0, WEEKDAYS.indexOf(WKST) + 1) : day;
    const last = start + 1500;
    const [dtstart, until] = [new Date(start * DAY), new Date(last * DAY)];
    const theirs = new rrule.RRule({ ...rrule.RRule.parseString(text), dtstart, until }).all();
    // rrule gives a day twice if two positions name it.
    expect(datesOf(text, start, last)).toEqual([...new Set(theirs.map((date) => date.toISOString().slice(0, 10)))]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a week that spans the new year belongs to the year of its fourth day", () => {
  const [start, last] = [dayOfDate("2025-12-01"), dayOfDate("2027-02-01")];
  expect(datesOf("FREQ=YEARLY;BYWEEKNO=1;BYDAY=MO", start, last)).toEqual(["2025-12-29", "2027-01-04"]);
  expect(datesOf("FREQ=YEARLY;BYWEEKNO=53;BYDAY=SU", start, last)).toEqual(["2027-01-03"]);
});
