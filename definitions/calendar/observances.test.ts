import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { calendar, calendarFile } from "./calendar.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-observances-"));
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  "Observance",
  "Observance\\nTo hide observances\\, go to Google Calendar Settings > Holidays in United States",
  "Gedenktag\\nZum Ausblenden: Google Kalender-Einstellungen > Feiertage in Deutschland",
])("a day described as %j is not taken off unless it is named", (description) => {
  const path = join(folder, "holidays.ics");
  const entry = (date, title, text) =>
    `BEGIN:VEVENT\nDTSTART;VALUE=DATE:${date}\nSUMMARY:${title}\nDESCRIPTION:${text}\nEND:VEVENT\n`;
  const entries = entry(20270101, "New Year", "Public holiday") + entry(20270415, "Tax Day", description);
  writeFileSync(path, `BEGIN:VCALENDAR\n${entries}END:VCALENDAR\n`);
  const daysOff = (options?) => calendar("days", { except: calendarFile(path, options) }).spec.except;
  expect(() => daysOff()).toThrow('"Tax Day" on 2027-04-15 is marked as an observance');
  expect(daysOff({ exceptTitles: "Observance" })).toEqual(["2027-01-01"]);
  expect(daysOff({ titles: "Tax Day" })).toEqual(["2027-04-15"]);
});

function daysOffIn(text, options?) {
  const path = join(folder, "holidays.csv");
  writeFileSync(path, text);
  return calendar("days", { except: calendarFile(path, options) }).spec.except;
}

test.each(["Early close 1pm", "Half day"])("a day marked %j is not taken off unless it is named", (status) => {
  const text = `Date,Status\n2027-11-25,Closed\n2027-11-26,${status}\n`;
  expect(() => daysOffIn(text)).toThrow("on 2027-11-26 reads as a short workday");
  expect(daysOffIn(text, { exceptTitles: status })).toEqual(["2027-11-25"]);
  expect(daysOffIn(text, { titles: ["Closed", status] })).toEqual(["2027-11-25", "2027-11-26"]);
});

test("a column of observed dates is not passed over", () => {
  expect(() => daysOffIn("Name,Date,Observed\nIndependence,2027-07-04,2027-07-05\n")).toThrow("that are taken off");
  expect(daysOffIn("Name,Actual,Date\nIndependence,2027-07-04,2027-07-05\n")).toEqual(["2027-07-05"]);
});
