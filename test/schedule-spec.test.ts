import { randomUUID } from "node:crypto";
import { Client, Connection } from "@temporalio/client";
import { msToTs, tsToMs } from "@temporalio/common";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DAY } from "../rules/time/days.ts";
import { timetableOf } from "../rules/time/timetable.ts";
import { compileSchedule } from "../temporal/schedule-spec.ts";
import { clockChanges, scheduleOf, schedulesAround, workdays } from "./support/random-schedules.ts";
import { temporalAddress } from "./support/servers.ts";

let client: Client;
beforeAll(async () => {
  client = new Client({ connection: await Connection.connect({ address: temporalAddress() }) });
});
afterAll(() => client.connection.close());

/** The server's ticks and the right firings, strictly between two instants. */
async function ticksAndFirings(schedule, from, to) {
  const handle = await client.schedule.create({
    scheduleId: `schedule-spec-${randomUUID()}`,
    spec: compileSchedule(schedule),
    action: { type: "startWorkflow", workflowType: "unused", taskQueue: "unused" },
    state: { paused: true },
  });
  try {
    const { startTime } = await client.workflowService.listScheduleMatchingTimes({
      namespace: "default",
      scheduleId: handle.scheduleId,
      startTime: msToTs(from),
      endTime: msToTs(to - 1000),
    });
    const firings = [...timetableOf([schedule]).firings(from + 1, to)].map(({ at }) => at);
    const ticks = startTime.map(tsToMs);
    return { ticks, firings, missed: firings.filter((at) => !ticks.includes(at)).map((at) => new Date(at)) };
  } finally {
    await handle.delete();
  }
}

const YEAR = [Date.UTC(2027, 0), Date.UTC(2028, 0)];

test.each([
  ["America/New_York", 150, "2027-03-14T07:30Z"],
  ["America/New_York", 90, "2027-11-07T05:30Z"],
  ["Europe/Berlin", 90, "2027-10-30T23:30Z"],
  ["Europe/Berlin", 150, "2027-10-31T00:30Z"],
  ["America/Santiago", 0, "2027-09-05T04:00Z"],
  ["Australia/Lord_Howe", 105, "2027-04-03T14:45Z"],
])("daily in %s at minute %i ticks all year, and at %s", async (timeZone, at, instant) => {
  const { ticks, missed } = await ticksAndFirings(scheduleOf({ every: "day", at }, { timeZone }), ...YEAR);
  expect(ticks).toContain(Date.parse(instant));
  expect(missed).toEqual([]);
  // Ticks are doubled in each month that a clock change can fall in.
  expect(ticks.length).toBeLessThanOrEqual(365 + 4 * 31);
});

test.each([
  [{ every: "day", at: 120 }, {}, 0],
  [{ every: "day", at: 120 }, { for: "previous", calendar: workdays() }, 0],
  [{ every: "day", at: 120 }, { for: "previous", effective: { from: "2027-03-01", through: "2027-03-31" } }, 1],
  [{ every: "cron", cron: "0 6 13 * 5" }, {}, 0],
  [{ every: "month", on: ["last"], at: 1380 }, {}, 0],
  [{ every: "month", on: ["last"], at: 1380 }, { calendar: workdays(["2027-05-31"]), roll: "previous" }, 24],
  [{ every: "once", date: "2027-03-01", second: 28830 }, {}, 0],
])("%j with %j has at most %i spare ticks a year", async (recurrence, options, spare) => {
  const { ticks, firings, missed } = await ticksAndFirings(
    scheduleOf(recurrence, { timeZone: "Asia/Shanghai", ...options }),
    ...YEAR,
  );
  expect(firings.length).toBeGreaterThan(0);
  expect(missed).toEqual([]);
  expect(ticks.length - firings.length).toBeLessThanOrEqual(spare);
});

test("random schedules tick at every firing around a clock change", async () => {
  const cases = clockChanges.chain((place) => fc.tuple(fc.constant(place.change), schedulesAround(place)));
  let checked = 0;
  for (const [change, schedule] of fc.sample(cases, { seed: 2027, numRuns: 30 })) {
    // The server lists at most 1,000 times.
    const reach = (schedule.recurrence.every === "minute" ? 1 : 4) * DAY;
    const { firings, missed } = await ticksAndFirings(schedule, change - reach, change + reach);
    expect(missed, JSON.stringify(schedule)).toEqual([]);
    checked += firings.length;
  }
  expect(checked).toBeGreaterThan(200);
});
