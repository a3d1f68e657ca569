import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { isOnDay } from "../../rules/time/calendar.ts";
import { calendar, calendarFile } from "./calendar.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-calendar-"));
afterAll(() => rmSync(folder, { recursive: true }));

const FRIDAY = "2027-10-08";
const SATURDAY = "2027-10-09";
const event = ([date, title]) =>
  `BEGIN:VEVENT\nUID:${date}\nSUMMARY:${title}\nDTSTART;VALUE=DATE:${date.replaceAll("-", "")}\nEND:VEVENT\n`;
const FORMATS = {
  ics: (rows) => `BEGIN:VCALENDAR\n${rows.map(event).join("")}END:VCALENDAR\n`,
  csv: (rows) => `date,name\n${rows.join("\n")}\n`,
};

describe.each(Object.keys(FORMATS))("in a .%s file", (format) => {
  /** Each option is what `calendarFile` is given. */
  function daysOn(titles, except, plus) {
    const path = join(folder, `days.${format}`);
    const days = [FRIDAY, SATURDAY];
    writeFileSync(path, FORMATS[format](days.map((date, index) => [date, titles[index]])));
    const { spec } = calendar("days", {
      weekdays: ["mon", "tue", "wed", "thu", "fri"],
      except: except && calendarFile(path, except),
      plus: plus && calendarFile(path, plus),
    });
    return days.filter((date) => isOnDay(spec, date));
  }

  test.each([
    ["假期", "上班"],
    ["国庆节假期", "上班(补国庆节假期)"],
    ["国庆节（休）", "国庆节（班）"],
    ["國慶日", "補行上班"],
    ["Non-working day", "Special Working Day"],
    ["Нерабочий день", "Рабочая суббота"],
  ])("beside %s, %s is never silently a day off", (...titles) => {
    expect(() => daysOn(titles, {})).toThrow(`on ${SATURDAY} reads as a workday`);
    expect(daysOn(titles, {}, { titles: titles[1] })).toEqual([SATURDAY]);
    expect(daysOn(titles, { exceptTitles: titles[1] })).toEqual([]);
  });

  test("a title that also picks the workday does not make it a day off", () => {
    expect(() => daysOn(["国庆节假期", "上班(补国庆节假期)"], { titles: "假期" })).toThrow("reads as a workday");
  });

  test("a day off with such a title can be asked for by name", () => {
    expect(daysOn(["Teacher workday", "Fair"], { titles: ["Teacher workday", "Fair"] })).toEqual([]);
  });

  test("plus does not turn the holidays on", () => {
    expect(() => daysOn(["假期", "上班"], {}, {})).toThrow("plus would turn them all on");
  });
});
