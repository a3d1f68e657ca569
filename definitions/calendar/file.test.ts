import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { readCalendarEntries } from "./file.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-calendar-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content, options) {
  const path = join(folder, "holidays");
  writeFileSync(path, content);
  return [...new Set(readCalendarEntries(path, options).flatMap(({ dates }) => dates))].sort();
}

describe("a CSV list", () => {
  test.each([
    ["plain", "2027-12-25\n2027-05-03\n2027-05-03\n"],
    ["on one line", "2027-05-03, 2027-12-25"],
    [
      "from a spreadsheet",
      "\uFEFFHolidays 2027;;\r\n;;\r\nName;Datum;Note\r\nMai;03.05.2027;\r\n\r\nWeihnachten;25.12.2027;x\r\n",
    ],
    ["month first", "date\tname\n5/3/2027\tMay\n12/25/2027\tChristmas"],
    ["in words", "Holidays\nMay 3, 2027\nDecember 25, 2027\n"],
    ["with comments", "# holidays\n20270503\n# winter\n2027/12/25\n"],
    ["with another column of dates", "added,Date\n2026-01-01,2027-05-03\n2026-01-01,2027-12-25\n"],
    ["under a title with a date", "Holidays as of 2026-12-01\n\ndate,name\n2027-05-03,May\n2027-12-25,Christmas\n"],
    ["with a remark in a column that has no header", "date,name,\n2027-05-03,May,\n2027-12-25,Christmas,checked\n"],
    ["with rows of different lengths", "May,2027-05-03\nChristmas,2027-12-25,all\nChristmas,2027-12-25,all\n"],
    ["with numbered rows", "#,date\n#1,2027-05-03\n#2,2027-12-25\n"],
    ["with a row commented out", "2027-05-03,May\n# 2027-06-01,June\n2027-12-25,Christmas\n"],
  ])("%s", (_, content) => {
    expect(read(content)).toEqual(["2027-05-03", "2027-12-25"]);
  });

  test("an ambiguous date is refused until the order is given", () => {
    const content = "date\n\n03/05/2027\n";
    expect(() => read(content)).toThrow(
      expect.objectContaining({
        message: expect.stringMatching(/holidays: line 3: "03\/05\/2027" is ambiguous/),
        fix: expect.stringContaining("dateOrder"),
      }),
    );
    expect(read(content, { dateOrder: "dmy" })).toEqual(["2027-05-03"]);
  });

  test.each([
    ["2027-05-0x\n2027-12-25\n", 'line 1: "2027-05-0x" is not a date'],
    ["date\n2027-02-30\n", "line 2"],
    ["date,name\n2027-05-03,May\n,Christmas\n", "line 3"],
    ["13/05/2027\n12/25/2027\n", "line 2"],
    ["start,end\n2027-05-01,2027-05-03\n", 'columns "start" and "end" both hold dates'],
    ["2027-05-03\ndate,name\n2027-12-25,Christmas\n", "line 1 has a date"],
    ["3. Mai 2027\n2027-12-25\n", "line 1"],
    ["May 3\n2027-12-25\n", "line 1"],
    ["2027-05-03 May Day\n2027-12-25\n", "line 1"],
    ["TBD,Easter\n2027-12-25,Christmas\n", "line 1"],
    [",Easter\n2027-12-25,Christmas\n", "line 1"],
    ["date,name\nsoon,Easter\n2027-12-25,Christmas\n", 'line 2: "soon" is not a date'],
    ["when,name\nsoon,Easter\n2027-12-25,Christmas\n", "could be a title or a row"],
    ["date,name\n2027-05-03,May\n#N/A,Easter\n", "line 3"],
    ["date,name\n2027-05-03,May\n########,Easter\n", "line 3"],
    ["name,date\nMay,2027-05-03\n#Eve,2027-12-24\n", 'line 3 starts with "#"'],
    ["date,end date\n2027-05-01,2027-05-03\n", "both hold dates"],
    ["date\n2027-05-01,2027-05-03\n", "both hold dates"],
    ["date\n2027-05-02T22:00:00Z\n", "is an instant"],
    ["date,isOffDay\n2027-10-08,true\n2027-10-09,false\n", 'column "isOffDay" marks some days as on'],
    [Buffer.from("504b030414", "hex"), "is a workbook"],
    ["date\n", "no dates"],
    ["name,date\nMay,46510\n", 'line 2: "46510" is not a date'],
    [Buffer.from("\uFEFF2027-05-03", "utf16le"), "not utf-8"],
    [Buffer.alloc(6 * 1024 * 1024), "larger than 5 MB"],
  ])("faulty list %# is refused", (content, cause) => {
    expect(() => read(content)).toThrow(cause);
  });

  test("a missing file is named", () => {
    expect(() => readCalendarEntries(join(folder, "absent.csv"))).toThrow("absent.csv: there is no such file");
  });
});

describe("an iCalendar file", () => {
  const on = (date) => `DTSTART;VALUE=DATE:${date}`;
  const ics = (...entries) =>
    [
      "\uFEFFBEGIN:VCALENDAR",
      ...entries.flatMap((lines) => ["BEGIN:VEVENT", "UID:1", "SUMMARY:Holi", " day", ...lines, "END:VEVENT"]),
      "END:VCALENDAR",
      "",
    ].join("\r\n");

  test.each([
    [[on(20270503)], ["2027-05-03"]],
    [["DTSTART:20270503", "DTEND:20270503"], ["2027-05-03"]],
    [
      [on(20271231), "DTEND;VALUE=DATE:20280102"],
      ["2027-12-31", "2028-01-01"],
    ],
    [
      [on(20270503), "DURATION:P2D"],
      ["2027-05-03", "2027-05-04"],
    ],
    [
      ["DTSTART;TZID=Asia/Tokyo:20270503T000000", "DTEND;TZID=Asia/Tokyo:20270504T235959"],
      ["2027-05-03", "2027-05-04"],
    ],
    [
      [on(20271125), "RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;COUNT=2"],
      ["2027-11-25", "2028-11-23"],
    ],
    [
      [on(20270531), "RRULE:FREQ=YEARLY;BYMONTH=5;BYDAY=-1MO;UNTIL=20280529T235959Z"],
      ["2027-05-31", "2028-05-29"],
    ],
    [
      [on(20281107), "RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=TU;BYMONTHDAY=2,3,4,5,6,7,8;COUNT=2"],
      ["2028-11-07", "2029-11-06"],
    ],
    [
      [on(20270129), "RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=2"],
      ["2027-01-29", "2027-02-26"],
    ],
    [
      [on(20270131), "RRULE:FREQ=MONTHLY;COUNT=2"],
      ["2027-01-31", "2027-03-31"],
    ],
    [
      [on(20280229), "RRULE:FREQ=YEARLY;COUNT=2"],
      ["2028-02-29", "2032-02-29"],
    ],
    [
      [on(20270503), "RDATE;VALUE=DATE:20280501,20290507"],
      ["2027-05-03", "2028-05-01", "2029-05-07"],
    ],
    [
      [on(20270331), "RRULE:FREQ=YEARLY;BYMONTH=3,6,9,12;BYMONTHDAY=-1;COUNT=3"],
      ["2027-03-31", "2027-06-30", "2027-09-30"],
    ],
    [
      [on(20260713), "RRULE:FREQ=YEARLY;BYWEEKNO=29;BYDAY=MO,FR;COUNT=4"],
      ["2026-07-13", "2026-07-17", "2027-07-19", "2027-07-23"],
    ],
    [
      [on(20270130), "RRULE:FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1;COUNT=3"],
      ["2027-01-30", "2027-02-28", "2027-03-30"],
    ],
    [
      [on(20270517), "rrule:freq=yearly;byday=20mo;count=2;"],
      ["2027-05-17", "2028-05-15"],
    ],
    [
      [on(20270104), "RRULE:FREQ=MONTHLY;BYDAY=1MO,FR;UNTIL=20270115"],
      ["2027-01-04", "2027-01-08", "2027-01-15"],
    ],
    [
      ["DTSTART;TZID=Asia/Tokyo:20270503T000000", "RRULE:FREQ=DAILY;UNTIL=20270503T150000Z"],
      ["2027-05-03", "2027-05-04"],
    ],
    [
      ["DTSTART;TZID=America/New_York:20270503T000000", "RRULE:FREQ=DAILY;UNTIL=20270505T035959Z"],
      ["2027-05-03", "2027-05-04"],
    ],
    [[on(19700101), "RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;UNTIL=19710101"], ["1970-11-26"]],
  ])("%j", (entry, dates) => {
    expect(read(ics(entry))).toEqual(dates);
  });

  test("a series honours removed, moved and cancelled days", () => {
    const file = ics(
      [on(20271227), "RECURRENCE-ID;VALUE=DATE:20271225"],
      [on(20261225), "RRULE:FREQ=YEARLY;COUNT=5", "EXDATE;VALUE=DATE:20281225"],
      [on(20291225), "RECURRENCE-ID;VALUE=DATE:20291225", "STATUS:CANCELLED"],
    );
    expect(read(file)).toEqual(["2026-12-25", "2027-12-27", "2030-12-25"]);
  });

  test("entries that are not chosen may have a time of day", () => {
    const file = ics([on(20270503)]).replace(
      "END:VCALENDAR",
      "BEGIN:VEVENT\nUID:2\nSUMMARY:Lunch\nDTSTART:20270504T120000\nEND:VEVENT\nEND:VCALENDAR",
    );
    expect(read(file, { titles: ["HOLIDAY"] })).toEqual(["2027-05-03"]);
    expect(read(file, { exceptTitles: [/^L/g] })).toEqual(["2027-05-03"]);
    expect(() => read(file, { titles: ["Holliday"] })).toThrow("choose none of its entries");
  });

  test("spaces at the ends of lines change nothing", () => {
    expect(read(ics([on(20270503)]).replaceAll("\r\n", " \n"))).toEqual(["2027-05-03"]);
  });

  test("an endless rule runs through 2060", () => {
    expect(read(ics([on(20270101), "RRULE:FREQ=YEARLY"])).at(-1)).toBe("2060-01-01");
  });

  test("a rule that never matches ends", () => {
    expect(read(ics([on(20270101), "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"], [on(20270101)]))).toEqual([
      "2027-01-01",
    ]);
  });

  test.each([
    [ics(["DTSTART:20270503T090000Z"]), 'the entry "Holiday" has a time of day'],
    [ics([on(20270230)]), '"2027-02-30" for a date'],
    [ics([on(20270503), "DTEND;VALUE=DATE:20270501"]), "whole number of days"],
    [ics([on(20270503), "DTEND;VALUE=DATE:99990101"]), "more than 200000 days"],
    [ics([on(20270503), "RRULE:FREQ=SECONDLY"]), "repeats within a day"],
    [ics([on(20270206), "RRULE:RSCALE=CHINESE;FREQ=YEARLY"]), '"Holiday" has RSCALE=CHINESE'],
    [ics([on(20270503), "RRULE:FREQ=YEARLY;BYEASTER=0"]), "BYEASTER=0"],
    [ics([on(20270503), "RRULE:FREQ=YEARLY;BYMONTH=13"]), "BYMONTH=13"],
    [ics([on(20270503), "RRULE:FREQ=DAILY;INTERVAL=0"]), "INTERVAL=0"],
    [ics([on(20270503), "RRULE:FREQ=DAILY;UNTIL=20270230"]), "UNTIL=20270230"],
    [ics([on(20270503), "RRULE:FREQ=WEEKLY;BYDAY=1MO"]), "the standard forbids"],
    [ics([on(20270503), "RRULE:FREQ=YEARLY;BYWEEKNO=18"]), "BYWEEKNO and no BYDAY"],
    [ics([on(20270503), "RRULE:FREQ=YEARLY;BYMONTHDAY=3"]), "no BYMONTH"],
    [ics([on(20270503), "RRULE:FREQ=WEEKLY;BYDAY=TU"]), "starts on 2027-05-03, which is not a day of its rule"],
    [ics([on(20270503), "RRULE:FREQ=DAILY;UNTIL=20270504T220000Z"]), "unclear if 2027-05-05 counts"],
    [ics([]), "no DTSTART"],
    [ics([on(20270503)]).slice(0, -20), "not valid iCalendar"],
  ])("faulty file %# is refused", (content, cause) => {
    expect(() => read(content)).toThrow(cause);
  });
});
