import { expect, test } from "vitest";
import { HOUR, SECOND } from "./days.ts";
import { instantAt, offsetAt } from "./zone.ts";
import { isTimeZone } from "./zone-rules.ts";

test.each([
  ["America/Vancouver", "19:00"],
  ["America/Edmonton", "18:00"],
  ["America/Winnipeg", "17:00"],
  ["Africa/Casablanca", "12:00"],
])("noon in %s is %s UTC all through 2027, whatever Node.js knows", (zone, utc) => {
  for (const date of ["2027-01-15", "2027-02-20", "2027-07-15", "2027-12-15"])
    expect(instantAt(date, 12 * 60, zone)).toBe(Date.parse(`${date}T${utc}Z`));
});

test("clocks go on changing after the last listed change", () => {
  const offsets = ["2499-07-01", "2600-07-01", "9999-07-01", "9999-12-31"].map(
    (date) => offsetAt(Date.parse(date), "Europe/Berlin") / HOUR,
  );
  expect(offsets).toEqual([2, 2, 2, 1]);
});

test("an old offset keeps its seconds", () => {
  expect(offsetAt(Date.parse("1970-01-01"), "Africa/Monrovia")).toBe(-2670 * SECOND);
});

test("a zone is named as IANA names it, in any case", () => {
  const names = ["europe/berlin", "Asia/Calcutta", "Etc/GMT+5", "Europe_Berlin", "constructor", "PST"];
  expect(names.filter(isTimeZone)).toEqual(["europe/berlin", "Asia/Calcutta", "Etc/GMT+5"]);
});
