import { expect, test } from "vitest";
import { workdays } from "../../test/support/random-schedules.ts";
import { periodOfKey, readKey } from "./period.ts";
import { spanOver } from "./window.ts";
import { instantAt } from "./zone.ts";
import { isTimeZone } from "./zone-rules.ts";

const ZONE = "America/New_York";

test("a zone is an IANA name, not an abbreviation or an offset", () => {
  const names = ["UTC", "Asia/Kolkata", "CET", "Asia/Shangai", "BST", "+08:00", ""];
  expect(names.filter(isTimeZone)).toEqual(["UTC", "Asia/Kolkata", "CET"]);
});

test("a skipped time moves later by the gap, while its key starts at the gap's end", () => {
  const end = Date.parse("2027-03-14T07:00Z");
  expect(instantAt("2027-03-14", 150, ZONE)).toBe(Date.parse("2027-03-14T07:30Z"));
  expect(periodOfKey("2027-03-14T02:30", ZONE)).toMatchObject({ start: end, end });
});

test.each([
  ["20270301", "day", "2027-03-01"],
  ["2027030108", "hour", "2027-03-01T08"],
  ["202703010815", "minute", "2027-03-01T08:15"],
  [" 2027-11-07T01:30b", "minute", "2027-11-07T01:30b"],
])("%s is read as a key", (text, grain, key) => {
  expect(readKey(text, grain, ZONE)).toBe(key);
});

test.each([
  ["2027030108", "day", "such as 2027-03-01 or 20270301"],
  ["2027-03-01", "hour", "such as 2027-03-01T08"],
  ["2027-02-29", "day", "does not exist"],
  ["01032027", "day", "does not exist"],
  ["2027-03-01T24", "hour", "does not exist"],
  ["2027-03-01T01b", "hour", "do not repeat that time"],
  ["2027-03-14T02b", "hour", "do not repeat that time"],
])("%s is refused as the key of one %s", (text, grain, cause) => {
  expect(() => readKey(text, grain, ZONE)).toThrow(
    expect.objectContaining({ field: "period", message: expect.stringContaining(cause) }),
  );
});

test.each([
  ["minute", -5, -1, "2027-03-14T16:25", "2027-03-14T16:30"],
  ["hour", -23, 0, "2027-03-13T17:00", "2027-03-14T17:00"],
  ["day", 0, 0, "2027-03-14T05:00", "2027-03-15T04:00"],
  ["week", 0, 0, "2027-03-08T05:00", "2027-03-15T04:00"],
  ["month", -3, -1, "2026-12-01T05:00", "2027-03-01T05:00"],
  ["year", 1, 1, "2028-01-01T05:00", "2029-01-01T05:00"],
  [workdays(["2027-03-12"]), -1, -1, "2027-03-11T05:00", "2027-03-12T05:00"],
  [workdays(), 0, 0, "2027-03-14T05:00", "2027-03-15T04:00"],
  [workdays(), -2, 1, "2027-03-11T05:00", "2027-03-16T04:00"],
])("the window of %j from %i to %i, from a Sunday", (unit, from, to, start, end) => {
  const span = spanOver(Date.parse("2027-03-14T16:30:10Z"), ZONE, unit, from, to);
  expect(span).toEqual({ start: Date.parse(`${start}Z`), end: Date.parse(`${end}Z`) });
});

test("a calendar with no on day gives an empty window", () => {
  const { start, end } = spanOver(0, ZONE, { ...workdays(), weekdays: [] }, -1, -1);
  expect(end).toBe(start);
});
