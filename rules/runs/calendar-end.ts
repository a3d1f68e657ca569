// Outside the years of a calendar's holidays, every weekday looks like a workday.
import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { CalendarSpec } from "../manifest.ts";
import { unknownDayFault } from "../time/calendar.ts";
import { dayOfDate } from "../time/days.ts";
import { calendarLag } from "../time/schedule-days.ts";

/** Why a run must not start, if a calendar that chose its day or its inputs has run out. `run` goes ahead anyway. */
export function calendarEndFault(ledger: Ledger, task: Task, run: Run): string | undefined {
  if (run.cause === "run") return undefined;
  for (const { calendar, lag } of calendarsOf(ledger, task)) {
    const fault = unknownDayFault(calendar, dayOfDate(run.period) + lag);
    if (fault) return fault;
  }
  return undefined;
}

/** Each with the number of days from a key to the day that it judges. */
function* calendarsOf(ledger: Ledger, task: Task): Generator<{ calendar: CalendarSpec; lag: number }> {
  const schedules = ledger.catalog.projects.get(task.project)?.schedules;
  for (const { spec, inputs } of task.triggers) {
    for (const name of spec.on) {
      const schedule = schedules?.get(name)?.spec;
      if (schedule?.calendar) yield { calendar: schedule.calendar, lag: calendarLag(schedule) };
    }
    for (const { window } of inputs) if (typeof window?.unit === "object") yield { calendar: window.unit, lag: 0 };
  }
}
