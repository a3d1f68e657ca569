import { expect, test } from "vitest";
import { calendar, schedule, task } from "../../index.ts";
import { runTask } from "../../testing.ts";
import { compileSchedule } from "./schedule.ts";

const workdays = calendar("workdays", { weekdays: ["mon", "tue", "wed", "thu", "fri"] });

function faultsOf(options) {
  const faults = [];
  const project = { timeZone: "UTC", calendar: (handle) => handle.spec };
  compileSchedule(schedule("close", options), project, (fault) => faults.push(fault));
  return faults;
}

test.each([
  [{ cron: "0 6 * * 1-5", for: "previous" }, "no run is ever for a Friday"],
  [{ cron: "0 6 * * 1-5", for: "previous", calendar: workdays }, "no run is ever for a Friday"],
  [{ cron: "0 9 1-7 * mon" }, "each of the days 1 to 7"],
  [{ cron: "0 9 30 * *" }, "February lacks its day"],
  [{ every: "month", on: 31 }, "February lacks its day"],
  [{ cron: "@quarterly", for: "previous" }, 'covers: "quarter"'],
])("schedule %# is refused", (options, fault) => {
  expect(faultsOf(options)).toEqual([expect.stringContaining(fault)]);
});

test.each([
  { cron: "0 6 * * 2-6", for: "previous" },
  { cron: "0 6 * * 1-5", for: "previous", covers: "day" },
  { every: "day", for: "previous", calendar: workdays },
  { cron: "0 6 13 * 5" },
  { every: "year", months: [1, 3], on: 31 },
])("schedule %# is accepted", (options) => {
  expect(faultsOf(options)).toEqual([]);
});

test("a quarterly close covers the whole quarter before", async () => {
  const days = ({ start, end }) => [start, end].map((date) => date.toISOString().slice(0, 10)).join(" ");
  const close = task("close", {
    on: schedule("quarterly", { cron: "0 6 5 1,4,7,10 *", for: "previous", covers: "quarter" }),
    run: ({ period }) => [
      period.format("yyyy-'Q'Q"),
      ...[period, period.shift(-1), period.shift(-1, "year")].map(days),
    ],
  });
  expect((await runTask(close, { period: "2027-01-04" })).outputs.run).toEqual([
    "2026-Q4",
    "2026-10-01 2027-01-01",
    "2026-07-01 2026-10-01",
    "2025-10-01 2026-01-01",
  ]);
});
