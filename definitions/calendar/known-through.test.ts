import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { channel, event } from "../../index.ts";
import { periodOfKey } from "../../rules/time/period.ts";
import { runPeriod } from "../../rules/time/run-period.ts";
import { daily, every, job, start, told } from "../../simulation/stories.fixture.ts";
import { calendar, calendarFile } from "./calendar.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-known-"));
afterAll(() => rmSync(folder, { recursive: true }));

function workdays(dates, options = {}) {
  const path = join(folder, `${dates.join("_")}.csv`);
  writeFileSync(path, dates.join("\n"));
  return calendar("workdays", {
    weekdays: ["mon", "tue", "wed", "thu", "fri"],
    except: calendarFile(path),
    ...options,
  });
}

test.each([
  [["2027-01-01", "2027-05-03"], {}, "2027-12-31"],
  [["2027-01-01"], {}, "2027-12-31"],
  [["2027-12-27", "2028-01-03"], {}, "2028-01-03"],
  [["2027-05-03"], { knownThrough: "2028-03-31" }, "2028-03-31"],
  [["2027-05-03"], { knownThrough: "always" }, undefined],
])("a file of %j with %j is known through %s", (dates, options, through) => {
  expect(workdays(dates, options).spec.knownThrough).toBe(through);
});

test("a run past the end of the file fails and tells, and runs once the holidays are deployed", () => {
  const notify = channel("ops", { kind: "slack", urlEnv: "URL" });
  const payOn = (dates) => job("pay", { on: daily("09:00", { calendar: workdays(dates) }), notify });
  const pay = payOn(["2027-12-27"]);
  const other = job("other", { on: daily("09:00") });
  const sim = start([pay, other], "12-31T00:00").advance("4d");
  expect(told(sim, pay)).toEqual(["12-31 succeeded 12-31T09:00", "2028-01-03 failed"]);
  expect(sim.runs(other).map(({ status }) => status)).toEqual(Array(4).fill("succeeded"));
  expect(sim.notices()).toMatchObject([{ kind: "failure", text: expect.stringContaining("only through 2027-12-31") }]);

  const renewed = payOn(["2027-12-27", "2028-12-25"]);
  sim.deploy([renewed]).retry(renewed, "2028-01-03").advance("1h");
  expect(sim.runs(renewed).at(-1)).toMatchObject({ period: "2028-01-03", status: "succeeded" });
});

test("a window of workdays stops there too, and a run by hand does not", () => {
  const rates = event("rates", { cycle: "day" });
  const report = job("report", { on: daily("09:00"), after: rates.over(workdays(["2026-12-25"]), -1) });
  const sim = start([report]).send(rates, { period: "2027-02-26" }).advance("10h").run(report, "2027-03-01");
  expect(told(sim.advance("1h"), report)).toEqual(["03-01 failed", "03-01#2 succeeded 10:00"]);
});

test("a period is not moved across days that are unknown", () => {
  const days = workdays(["2027-12-27"]);
  const period = (key) => runPeriod(periodOfKey(key, "UTC"), "UTC");
  expect(period("2027-12-30").shift(1, days).key).toBe("2027-12-31");
  expect(() => period("2027-12-30").shift(2, days)).toThrow("2028-01-03 may be one");
  expect(() => period("2027-12-30").over(days, 0, 2)).toThrow("only through 2027-12-31");
  expect(() => period("2028-01-04").shift(-2, days)).toThrow("only through 2027-12-31");
});

test.each([
  [["2027-05-03", "2028-05-01"], {}, "2027-01-01"],
  [["2026-12-25", "2027-05-03"], {}, "2026-12-25"],
  [["2027-05-03"], { knownFrom: "2026-04-01" }, "2026-04-01"],
  [["2027-05-03"], { knownFrom: "always" }, undefined],
  [["2027-05-03"], { knownThrough: "always" }, undefined],
])("a file of %j with %j is known from %s", (dates, options, from) => {
  expect(workdays(dates, options).spec.knownFrom).toBe(from);
});

test("days before the file's first year are neither backfilled nor counted", () => {
  const days = workdays(["2027-01-01"]);
  const pay = job("pay", { on: daily("09:00", { calendar: days }) });
  const sim = start([pay]).backfill(pay, { from: "2026-12-31", through: "2027-01-04" }).advance("1h");
  expect(sim.runs(pay)).toMatchObject([
    { period: "2026-12-31", status: "failed", reason: expect.stringContaining("only from 2027-01-01") },
    { period: "2027-01-04", status: "succeeded" },
  ]);
  expect(() => runPeriod(periodOfKey("2027-01-04", "UTC"), "UTC").shift(-1, days)).toThrow("2026-12-31 may be one");
});

test("a close does not fire on a day past the end of the file, though its key is within it", () => {
  const options = { every: "month", on: 1, for: "previous", covers: "month", roll: "next" };
  const close = job("close", { on: every({ ...options, calendar: workdays(["2026-12-25"]) }) });
  const sim = start([close]).backfill(close, { from: "2026-12-31", through: "2026-12-31" }).advance("1h");
  expect(sim.runs(close)[0].reason).toContain("2027-01-01 may be one");
});

test("a run whose window of workdays reaches back before the file's first year fails", () => {
  const rates = event("rates", { cycle: "day" });
  const report = job("report", { on: daily("09:00"), after: rates.over(workdays(["2027-01-01"]), -1) });
  const sim = start([report]).backfill(report, { from: "2027-01-04", through: "2027-01-05" }).advance("1h");
  expect(sim.runs(report)).toMatchObject([
    { status: "failed", reason: expect.stringContaining("2026-12-31 may be one") },
    { status: "succeeded" },
  ]);
});
