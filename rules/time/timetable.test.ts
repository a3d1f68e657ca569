import { describe, expect, test } from "vitest";
import { scheduleOf, workdays } from "../../test/support/random-schedules.ts";
import { timetableOf } from "./timetable.ts";
import { spanOver } from "./window.ts";

const NEW_YORK = { timeZone: "America/New_York" };
const BERLIN = { timeZone: "Europe/Berlin" };
const LORD_HOWE = { timeZone: "Australia/Lord_Howe" };
const PREVIOUS = { for: "previous" };
const hourly = { every: "hour", step: 1, between: [0, 1439] };
const daily = (at) => ({ every: "day", at });
const cron = (text) => ({ every: "cron", cron: text });
const utc = (instant) => new Date(instant).toISOString().slice(0, 16);

function next(schedules, from, count) {
  const found = [];
  for (const due of timetableOf([schedules].flat()).firings(Date.parse(`${from}Z`), Infinity)) {
    if (found.push(due) === count) break;
  }
  return found;
}
const firings = (...args) => next(...args).map(({ key, at }) => `${key} at ${utc(at)}`);
const keys = (...args) => next(...args).map(({ key }) => key);
const spans = (...args) => next(...args).map(({ start, end }) => `${utc(start).slice(11)}-${utc(end).slice(11)}`);
const keysOn = (schedule, date) =>
  timetableOf([schedule])
    .periods(spanOver(Date.parse(`${date}T12:00Z`), schedule.timeZone, "day", 0, 0))
    .map(({ key }) => key);

describe("clock changes", () => {
  test("a skipped time fires once, later by the gap", () => {
    expect(firings(scheduleOf(daily(150), NEW_YORK), "2027-03-14T00:00", 2)).toEqual([
      "2027-03-14 at 2027-03-14T07:30",
      "2027-03-15 at 2027-03-15T06:30",
    ]);
    expect(firings(scheduleOf(daily(0), { timeZone: "America/Santiago" }), "2027-09-05T00:00", 1)).toEqual([
      "2027-09-05 at 2027-09-05T04:00",
    ]);
  });

  test("a repeated time fires once, on its first pass", () => {
    expect(firings(scheduleOf(daily(90), NEW_YORK), "2027-11-07T00:00", 2)).toEqual([
      "2027-11-07 at 2027-11-07T05:30",
      "2027-11-08 at 2027-11-08T06:30",
    ]);
    expect(firings(scheduleOf(daily(90), BERLIN), "2027-10-30T12:00", 2)).toEqual([
      "2027-10-31 at 2027-10-30T23:30",
      "2027-11-01 at 2027-11-01T00:30",
    ]);
  });

  test.each([hourly, cron("0 * * * *"), cron("20 * * * *")])("a day has 23, 24 or 25 hours of %j", (recurrence) => {
    for (const options of [NEW_YORK, { ...NEW_YORK, ...PREVIOUS }]) {
      const days = ["2027-03-14", "2027-03-15", "2027-11-07"].map((date) =>
        keysOn(scheduleOf(recurrence, options), date),
      );
      expect(days.map((day) => new Set(day).size)).toEqual([23, 24, 25]);
      expect(days[2].slice(1, 4)).toEqual(["2027-11-07T01", "2027-11-07T01b", "2027-11-07T02"]);
    }
  });

  test("the previous hour is the one that really ended", () => {
    const schedule = scheduleOf(hourly, { ...NEW_YORK, ...PREVIOUS });
    expect(firings(schedule, "2027-03-14T07:00", 1)).toEqual(["2027-03-14T01 at 2027-03-14T07:00"]);
    expect(keys(schedule, "2027-11-07T06:00", 2)).toEqual(["2027-11-07T01", "2027-11-07T01b"]);
  });

  test("minutes follow real time", () => {
    const schedule = scheduleOf({ every: "minute", step: 30, between: [0, 1439] }, NEW_YORK);
    expect(keys(schedule, "2027-11-07T05:30", 4).map((key) => key.slice(11))).toEqual([
      "01:30",
      "01:00b",
      "01:30b",
      "02:00",
    ]);
    expect(keys(schedule, "2027-03-14T06:30", 2).map((key) => key.slice(11))).toEqual(["01:30", "03:00"]);
  });

  test("keys that share an instant all fire", () => {
    expect(firings(scheduleOf({ every: "hours", hours: [3, 2], minute: 5 }, NEW_YORK), "2027-03-14T00:00", 2)).toEqual([
      "2027-03-14T02 at 2027-03-14T07:05",
      "2027-03-14T03 at 2027-03-14T07:05",
    ]);
  });

  test("a half-hour change leaves a short hour", () => {
    expect(firings(scheduleOf(hourly, LORD_HOWE), "2027-04-03T14:00", 3)).toEqual([
      "2027-04-04T01 at 2027-04-03T14:00",
      "2027-04-04T01b at 2027-04-03T15:00",
      "2027-04-04T02 at 2027-04-03T15:30",
    ]);
  });
});

describe("kinds of schedule", () => {
  test("the last day of the month, in a leap year", () => {
    expect(firings(scheduleOf({ every: "month", on: ["last"], at: 23 * 60 }), "2028-01-01T00:00", 4)).toEqual(
      ["2028-01-31", "2028-02-29", "2028-03-31", "2028-04-30"].map((date) => `${date} at ${date}T23:00`),
    );
  });

  test.each([
    [{ every: "month", on: [31], at: 0 }, ["2027-01-31", "2027-03-31", "2027-05-31"]],
    [{ every: "week", on: [1, 4], at: 0 }, ["2027-01-04", "2027-01-07", "2027-01-11"]],
    [{ every: "year", months: [3, 9], on: ["last"], at: 0 }, ["2027-03-31", "2027-09-30", "2028-03-31"]],
    [{ every: "minute", step: 15, between: [480, 495] }, ["2027-01-01T08:00", "2027-01-01T08:15", "2027-01-02T08:00"]],
    [{ every: "hour", step: 15, between: [390, 1290] }, ["2027-01-01T06", "2027-01-01T21", "2027-01-02T06"]],
    [cron("0 6 13 * 5"), ["2027-01-01", "2027-01-08", "2027-01-13", "2027-01-15"]],
    [cron("0 6 */2 * fri"), ["2027-01-01", "2027-01-15", "2027-01-29"]],
    [cron("0 6 * FEB 7"), ["2027-02-07", "2027-02-14"]],
    [cron("5 7,19 * * *"), ["2027-01-01T07", "2027-01-01T19"]],
    [cron("5-25/20 7 * * *"), ["2027-01-01T07:05", "2027-01-01T07:25", "2027-01-02T07:05"]],
    [cron("0 0 29 2 */7"), ["2032-02-29", "2060-02-29"]],
  ])("%j", (recurrence, expected) => {
    expect(keys(scheduleOf(recurrence), "2027-01-01T00:00", expected.length)).toEqual(expected);
  });

  test("once, to the second", () => {
    const schedule = scheduleOf({ every: "once", date: "2027-03-01", second: 8 * 3600 + 30 });
    expect(next(schedule, "1970-01-01T00:00", 5)).toMatchObject([
      { key: "2027-03-01", at: Date.parse("2027-03-01T08:00:30Z") },
    ]);
    expect(timetableOf([schedule]).endsAt).toBe(Date.parse("2027-03-02"));
  });

  test("a schedule that can never fire ends", () => {
    expect(keys(scheduleOf(cron("0 0 30 2 *")), "2027-01-01T00:00", 1)).toEqual([]);
    expect(
      keys(scheduleOf({ every: "week", on: [6], at: 0 }, { calendar: workdays() }), "2027-01-01T00:00", 1),
    ).toEqual([]);
  });

  test("a period is one step, cut short where the next one starts", () => {
    const sevens = { every: "hour", step: 7, between: [30, 1439] };
    expect(spans(scheduleOf(sevens), "2027-01-01T00:00", 4)).toEqual([
      "00:00-07:00",
      "07:00-14:00",
      "14:00-21:00",
      "21:00-00:00",
    ]);
    expect(spans(scheduleOf(sevens, PREVIOUS), "2027-01-01T00:00", 4)).toEqual([
      "17:00-00:00",
      "00:00-07:00",
      "07:00-14:00",
      "14:00-17:00",
    ]);
    expect(spans(scheduleOf(cron("*/20 * * * *"), PREVIOUS), "2027-01-01T00:00", 2)).toEqual([
      "23:40-00:00",
      "00:00-00:20",
    ]);
  });
});

describe("calendars and effective ranges", () => {
  const calendar = workdays(["2027-05-03"], ["2027-05-08"]);

  test("they apply to the key's date, so Friday's period runs on Saturday", () => {
    const nightly = scheduleOf(daily(120), {
      calendar,
      ...PREVIOUS,
      effective: { from: "2027-04-30", through: "2027-05-08" },
    });
    const found = firings(nightly, "2027-01-01T00:00", 99);
    expect(found.slice(0, 2)).toEqual(["2027-04-30 at 2027-05-01T02:00", "2027-05-04 at 2027-05-05T02:00"]);
    expect(found.at(-1)).toBe("2027-05-08 at 2027-05-09T02:00");
    const { whyNot, endsAt } = timetableOf([nightly]);
    expect(endsAt).toBe(Date.parse("2027-05-09"));
    expect(whyNot("2027-05-03")).toBe('it is off the calendar "workdays"');
    expect(whyNot("2027-05-10")).toBe(
      'it is outside the effective range of the schedule "s" (from 2027-04-30 through 2027-05-08)',
    );
  });

  test.each([
    ["previous", ["2027-01-29", "2027-02-26", "2027-03-31"]],
    ["next", ["2027-02-01", "2027-03-01", "2027-03-31"]],
    ["skip", ["2027-03-31", "2027-04-30", "2027-05-31"]],
  ])("the month's last day with roll: %s", (roll, expected) => {
    expect(
      keys(scheduleOf({ every: "month", on: ["last"], at: 0 }, { calendar, roll }), "2027-01-01T00:00", 3),
    ).toEqual(expected);
  });

  test("days that roll to the same day make one period", () => {
    expect(keys(scheduleOf(daily(0), { calendar, roll: "next" }), "2027-04-30T00:00", 3)).toEqual([
      "2027-04-30",
      "2027-05-04",
      "2027-05-05",
    ]);
  });

  test("January has 21 workdays", () => {
    const january = spanOver(Date.parse("2027-01-31"), "UTC", "month", 0, 0);
    expect(timetableOf([scheduleOf(daily(120), { calendar, ...PREVIOUS })]).periods(january)).toHaveLength(21);
  });
});

describe("several schedules", () => {
  test("at one time of day they keep day keys, and a shared day is one period", () => {
    const both = [
      scheduleOf({ every: "week", on: [5], at: 360 }),
      scheduleOf({ every: "month", on: [1, 2], at: 360 }, { name: "t" }),
    ];
    expect(keys(both, "2027-01-01T00:00", 3)).toEqual(["2027-01-01", "2027-01-02", "2027-01-08"]);
    expect(timetableOf(both).whyNot("2027-01-03")).toBe(
      'the schedule "s" does not fire then, and the schedule "t" does not fire then',
    );
  });

  test("otherwise keys are minutes, and each period ends where the next starts", () => {
    const both = [scheduleOf(daily(120)), scheduleOf(daily(14 * 60 + 30))];
    expect(keys(both, "2027-01-01T00:00", 2)).toEqual(["2027-01-01T02:00", "2027-01-01T14:30"]);
    expect(spans(both, "2027-01-01T00:00", 2)).toEqual(["02:00-14:30", "14:30-02:00"]);
  });

  test("a shared key fires with the earliest", () => {
    const both = [scheduleOf(daily(120), { name: "late", ...PREVIOUS }), scheduleOf(daily(120), { name: "early" })];
    expect(timetableOf(both).find("2027-01-05")).toMatchObject({
      schedule: "early",
      at: Date.parse("2027-01-05T02:00Z"),
    });
  });
});
