import { expect, test } from "vitest";
import { timetableOf } from "../time/timetable.ts";
import { nextFirings } from "./next-firings.ts";

const timetable = (recurrence) =>
  timetableOf([
    {
      name: "s",
      recurrence,
      timeZone: "UTC",
      for: "current",
      calendar: null,
      roll: "skip",
      effective: { from: null, through: null },
    },
  ]);
const next = (recurrences, from, count) =>
  nextFirings(recurrences.map(timetable), Date.parse(from), count).map(({ at }) =>
    new Date(at).toISOString().slice(0, 13),
  );

test("a period that two triggers fire is listed once, at its first firing", () => {
  const both = [
    { every: "day", at: 360 },
    { every: "week", on: [1, 3], at: 120 },
  ];
  expect(next(both, "2027-03-01T03:00Z", 3)).toEqual(["2027-03-02T06", "2027-03-03T02", "2027-03-04T06"]);
});

test("it looks ten years ahead", () => {
  const leapDays = { every: "year", months: [2], on: [29], at: 0 };
  expect(next([leapDays], "2027-01-01T00:00Z", 10)).toEqual(["2028-02-29T00", "2032-02-29T00", "2036-02-29T00"]);
});
