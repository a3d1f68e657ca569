import { expect, test } from "vitest";
import { entriesInCsv } from "./file-csv.ts";

const datesIn = (text) => entriesInCsv(text, undefined, {}).flatMap(({ dates }) => dates);

test.each([
  ["date,name,days\n2027-05-03,Spring,3", 'line 2 has "3" under "days"'],
  ["Date;Duration (days)\n2027-05-03;0,5", 'line 2 has "0,5"'],
  ["Monday 4 May 2027", "line 1 says Monday, but 2027-05-04 is a Tuesday"],
  ['"Mon, 4 May 2027",Spring', "says Monday"],
  ["Date,Day,Name\n2027-05-04,Monday,Spring", "line 2 says Monday"],
  ["2027-05-04,Thurs.,Spring", "says Thursday"],
])("%j is refused", (text, fault) => {
  expect(() => datesIn(text)).toThrow(fault);
});

test.each([
  "date,name,days\n2027-05-03,Spring,1",
  "Monday 3 May 2027",
  "May 3, 2027",
  "Date,Days\n2027-05-03,Mon",
  "Date,Falls on\n2027-05-03,Saturday",
  "2027-05-03,Sunday's holiday",
])("%j is 3 May", (text) => {
  expect(datesIn(text)).toEqual(["2027-05-03"]);
});
