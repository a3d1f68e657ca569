import { expect, test } from "vitest";
import { workdays } from "../../test/support/random-schedules.ts";
import { periodOfKey } from "./period.ts";
import { runPeriod } from "./run-period.ts";

const ZONE = "America/New_York";
const period = (key, endKey) => {
  const unit = periodOfKey(key, ZONE);
  return runPeriod(endKey ? { ...unit, end: periodOfKey(endKey, ZONE).start } : unit, ZONE);
};
const plain = ({ key, start, end }) => ({ key, start, end });

test.each([
  [["2027-03-15"], -1, undefined, ["2027-03-14"]],
  [["2027-11-07T02"], -1, undefined, ["2027-11-07T01b"]],
  [["2027-03-14T03:00", "2027-03-14T03:15"], -1, undefined, ["2027-03-14T01:45", "2027-03-14T03:00"]],
  [["2027-03-14T03", "2027-03-14T06"], -1, undefined, ["2027-03-14T00", "2027-03-14T03"]],
  [["2027-03-14T00", "2027-03-14T03"], 1, undefined, ["2027-03-14T03", "2027-03-14T06"]],
  [["2027-03-14T00", "2027-03-14T03"], -1, "day", ["2027-03-13T00", "2027-03-13T03"]],
  [["2027-03-14T01"], -1, "day", ["2027-03-13T01"]],
  [["2027-11-07T01"], 1, "day", ["2027-11-08T01"]],
  [["2027-11-08T01"], -1, "day", ["2027-11-07T01"]],
  [["2027-11-07T00", "2027-11-07T03"], 1, "week", ["2027-11-14T00", "2027-11-14T03"]],
  [["2027-03-31"], -1, "month", ["2027-02-28"]],
  [["2028-02-29"], 1, "year", ["2029-02-28"]],
  [["2027-03-01T08"], -9, "hour", ["2027-02-28T23"]],
  [["2027-03-01"], -1, "hour", ["2027-02-28T23", "2027-03-01T23"]],
  [["2027-05-04"], -1, { spec: workdays(["2027-05-03"]) }, ["2027-04-30"]],
])("%j shifted by %i %j", (from, count, unit, expected) => {
  expect(plain(period(...from).shift(count, unit))).toEqual(plain(period(...expected)));
});

test("over gives whole units", () => {
  expect(period("2027-03-31").over("month", 0)).toEqual({
    start: new Date("2027-03-01T05:00Z"),
    end: new Date("2027-04-01T04:00Z"),
  });
});

test("counts and units are checked", () => {
  expect(() => period("2027-03-31").shift(0.5)).toThrow("whole numbers");
  expect(() => period("2027-03-31").shift(1, "days")).toThrow('"days" is not a unit');
  expect(() => period("2027-03-31").over("day", 0, -6)).toThrow("earlier one first");
});

test.each([
  ["2027-03-01", "yyyyMMdd", "20270301"],
  ["2027-03-01T08", "yyyy-MM-dd HH", "2027-03-01 08"],
  ["2027-03-01", "'dt='yyyy/MM/dd", "dt=2027/03/01"],
  ["2027-11-07T01:30b", "yyyy-MM-dd'T'HH:mm:ssXXX", "2027-11-07T01:30:00-05:00"],
  ["2027-03-14T02", "HH", "02"],
  ["2027-03-01", "EEE d MMMM ''yy, 'Q'Q, DDD 'o''clock'", "Mon 1 March '27, Q1, 060 o'clock"],
  ["2027-03-01", "yyyy年M月d日", "2027年3月1日"],
])("%s as %s", (key, pattern, text) => {
  expect(period(key).format(pattern)).toBe(text);
});

test.each([
  ["dt=yyyy/MM/dd", "single quotes"],
  ["d=yyyyMMdd", "single quotes"],
  ["YYYY-MM-DD", 'Write "yyyy"'],
  ["yyyy-mm-dd", 'Write "MM"'],
  ["yyyy-mm-dd HH", 'Write "MM"'],
  ["yyyy-MM-dd HH:MM", 'Write "mm"'],
  ["yyyyMMddHHMM", 'Write "mm"'],
  ["yyyyMMddhh", 'Write "HH"'],
  ["%Y%m%d", "yyyy-MM-dd"],
  ["'dt=yyyy", "not closed"],
])("the pattern %s is refused", (pattern, fix) => {
  expect(() => period("2027-03-01").format(pattern)).toThrow(fix);
});

test("the second pass of an hour never gets the name of the first", () => {
  expect(period("2027-11-07T01").format("yyyyMMddHH")).toBe("2027110701");
  expect(() => period("2027-11-07T01b").format("yyyyMMddHH")).toThrow("Add XXX");
  expect(period("2027-11-07T01b").format("'H'yyyyMMdd")).toBe("H20271107");
});

test.each([
  ["2027-03-04", "2027-02-01", "2027-03-01", "yyyy-MM", "2027-02"],
  ["2027-03-04", "2027-02-01", "2027-03-01", "'closed-'MMMM", "closed-February"],
  ["2027-03-04", "2027-02-01", "2027-03-01", "yyyyMMdd", "20270304"],
  ["2027-04-01", "2027-03-01", "2027-04-01", "yyyy'Q'Q", "2027Q1"],
  ["2027-01-14", "2026-01-01", "2027-01-01", "yyyy", "2026"],
  ["2027-04-30", "2027-05-01", "2027-06-01", "yyyy-MM", "2027-05"],
])("the key %s, which covers %s up to %s, is written by %s as %s", (key, start, end, pattern, text) => {
  expect(runPeriod({ key, start: Date.parse(start), end: Date.parse(end) }, "UTC").format(pattern)).toBe(text);
});
