import { expect, test } from "vitest";
import { calendar, schedule } from "../../index.ts";
import { compileSchedule } from "./schedule.ts";

const workdays = calendar("workdays", { weekdays: ["mon", "tue", "wed", "thu", "fri"], except: ["2027-05-03"] });

function faultsOf(options) {
  const faults = [];
  const project = { timeZone: "UTC", calendar: (handle) => handle.spec };
  compileSchedule(schedule("close", { ...options, calendar: workdays }), project, (fault) => faults.push(fault));
  return faults;
}

test.each([
  { every: "month", on: 1 },
  { cron: "0 6 1 * *" },
  { cron: "@quarterly" },
  { every: "week", on: "tue", for: "previous", covers: "week" },
  { cron: "0 6 * * fri", covers: "week" },
])("%j with a calendar must state its roll", (options) => {
  expect(faultsOf(options)).toEqual([expect.stringContaining("Say what happens then")]);
  expect(faultsOf({ ...options, roll: "next" })).toEqual([]);
});

test.each([{ every: "day" }, { cron: "0 6 * * 1-5" }, { every: "week", on: "mon" }])("%j need not", (options) => {
  expect(faultsOf(options)).toEqual([]);
});
