// Outside the years of a calendar's holidays, every weekday looks like a workday.
import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { CalendarSpec } from "../manifest.ts";
import { addOnDays, unknownDayFault } from "../time/calendar.ts";
import { dayOfDate } from "../time/days.ts";
import { calendarLag } from "../time/schedule-days.ts";

/** Why a run must not start, if a calendar that chose its day or its inputs has run out. `run` goes ahead anyway. */
export function calendarEndFault(ledger: Ledger, task: Task, run: Run): string | undefined {
  if (run.cause === "run") return undefined;
  for (const { calendar, day } of daysJudged(ledger, task, dayOfDate(run.period))) {
    const fault = unknownDayFault(calendar, day);
    if (fault) return fault;
  }
  return undefined;
}

/** The furthest days that each calendar is asked about, for a period on `day`. */
function* daysJudged(ledger: Ledger, task: Task, day: number): Generator<{ calendar: CalendarSpec; day: number }> {
  const schedules = ledger.catalog.projects.get(task.project)?.schedules;
  for (const { spec, inputs } of task.triggers) {
    for (const name of spec.on) {
      const schedule = schedules?.get(name)?.spec;
      if (schedule?.calendar) yield { calendar: schedule.calendar, day: day + calendarLag(schedule) };
    }
    for (const { window } of inputs) {
      if (typeof window?.unit !== "object") continue;
      const calendar = window.unit;
      for (const count of [0, window.from, window.to]) yield { calendar, day: addOnDays(calendar, day, count) ?? day };
    }
  }
}
