import { expect, test } from "vitest";
import { range } from "../../rules/time/days.ts";
import { Reminders } from "./reminders.ts";

test.each([
  ["a few are reminded at once, and then now and again", [3, 3, 3, 3, 3], [3, 3, 0, 3, 0]],
  ["a flood is left alone while it ebbs", [500, 400, 300, 200], [0, 0, 0, 0]],
  ["a flood that stands still has lost its signals", [500, 500], [0, 500]],
  ["so has what is left when one stops ebbing", [500, 400, 400, 400], [0, 0, 0, 400]],
])("%s", (_, overdue, reminded) => {
  const reminders = new Reminders();
  expect(overdue.map((count) => reminders.dueAmong(range(1, count)).length)).toEqual(reminded);
});
