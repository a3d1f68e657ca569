import { expect, test } from "vitest";
import { scheduleOf, workdays } from "../../test/support/random-schedules.ts";
import { cronFault, readCron } from "./cron.ts";
import { durationInWords, frequencyOf, scheduleInWords } from "./words.ts";

test.each([
  [{ every: "minute", step: 15, between: [480, 1080] }, "minute", "Every 15 minutes from 08:00 to 18:00"],
  [{ every: "hour", step: 1, between: [5, 1439] }, "hour", "Every hour at :05"],
  [{ every: "hours", hours: [7, 19], minute: 5 }, "hour", "Every day at 07:05 and 19:05"],
  [{ every: "week", on: [4, 1], at: 120 }, "week", "Every Monday and Thursday at 02:00"],
  [
    { every: "month", on: [1, 12, 22, "last"], at: 0 },
    "month",
    "On the 1st, 12th, 22nd and last day of every month at 00:00",
  ],
  [{ every: "year", months: [3, 9], on: ["last"], at: 0 }, "year", "On the last day of March and September at 00:00"],
  [{ every: "once", date: "2027-03-01", second: 28830 }, "once", "Once, on 2027-03-01 at 08:00:30"],
  [{ every: "cron", cron: "0 2 * * 1-5" }, "week", "At 02:00, Monday through Friday"],
  [{ every: "cron", cron: "0 2 1 * *" }, "month", "At 02:00, on day 1 of the month"],
])("%j in words", (recurrence, frequency, words) => {
  expect(frequencyOf(scheduleOf(recurrence))).toBe(frequency);
  expect(scheduleInWords(scheduleOf(recurrence))).toBe(`${words} (UTC)`);
});

test("a schedule's options in words", () => {
  const options = { for: "previous", calendar: workdays(), effective: { from: "2027-01-01", through: null } };
  expect(scheduleInWords(scheduleOf({ every: "day", at: 120 }, options))).toBe(
    'Every day at 02:00 (UTC), for the previous day, only for days on the calendar "workdays", from 2027-01-01',
  );
});

test("durations in words", () => {
  expect([0, 250, 1500, 90_000, 36 * 3_600_000, 7 * 86_400_000].map(durationInWords)).toEqual([
    "0s",
    "250ms",
    "1.5s",
    "1m 30s",
    "36h",
    "7d",
  ]);
});

test.each([
  ["0 0 2 * * ?", "five fields"],
  ["60 * * * *", '"60" as its minute'],
  ["*/0 * * * *", '"*/0" as its minute'],
  ["0 22-2/2 * * *", 'Write "0 22,0,2 * * *"'],
  ["0 0/15 8-18 ? * MON-FRI", 'write "*/15 8-18 * * MON-FRI"'],
  ["0 0 8 ? * 2-6", 'write "0 8 * * mon-fri"'],
  ["0 8 ? * 2-6 *", 'write "0 8 * * mon-fri"'],
  ["0 8 ? * 2-6", 'write "0 8 * * mon-fri"'],
  ["0 8 * * 1/2", "List the days"],
  ["30 6 L * *", '{ every: "month", on: "last", at: "06:30" }'],
  ["0 6 LW * *", 'roll: "previous"'],
  ["CRON_TZ=Asia/Tokyo 0 6 * * *", 'timeZone: "Asia/Tokyo"'],
  ["@every 5m", 'every: "minute"'],
  ["0 0 L * *", '"L" as its day of month'],
  ["0 0 * mon *", '"mon" as its month'],
  ["0 0 * * 5#2", '"5#2" as its day of week'],
  ["0 0 30,31 2 *", "never fires"],
])("the cron %s is faulty", (text, fault) => {
  expect(cronFault(text)).toContain(fault);
});

test.each([
  ["0/15 * * * *", "*/15 * * * *"],
  ["5/20 2/6 1/10 2/3 *", "5,25,45 2,8,14,20 1,11,21,31 2,5,8,11 *"],
  ["0 8 * * 6-0", "0 8 * * sat,sun"],
  ["0 22-2 28-2 nov-feb fri-mon", "0 0,1,2,22,23 1,2,28,29,30,31 1,2,11,12 1,5,6,7"],
  ["0 8 ? January Monday-Friday", "0 8 * 1 1-5"],
  ["0 8 1 * ?", "0 8 1 * *"],
  ["@hourly", "0 * * * *"],
  ["@Daily", "0 0 * * *"],
  ["@weekly", "0 0 * * sun"],
  ["@monthly", "0 0 1 * *"],
  ["@annually", "0 0 1 1 *"],
])("the cron %s means %s", (text, unix) => {
  expect(cronFault(text)).toBeUndefined();
  expect(readCron(text)).toEqual(readCron(unix));
});

test("Unix cron has no fault", () => {
  expect(["0 0 29 2 *", "0 0 30 2 mon", " 1-10/3,30  02 * JAN-mar fri-sun "].map(cronFault)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
