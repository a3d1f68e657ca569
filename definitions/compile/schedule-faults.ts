// Schedules that are well formed, but would run on other data than their author means, or never run.
import type { ScheduleSpec } from "../../rules/manifest.ts";
import { coveredSpan } from "../../rules/time/coverage.ts";
import { cronFault, readCron } from "../../rules/time/cron.ts";
import { DAY, dateOfDay, dayOfDate, firstOfMonth, range, WEEKDAY_NAMES, weekdayOf } from "../../rules/time/days.ts";
import { type FiringTimes, firingTimesOf } from "../../rules/time/firing-times.ts";
import { calendarLag } from "../../rules/time/schedule-days.ts";
import { timetableOf } from "../../rules/time/timetable.ts";
import { frequencyOf } from "../../rules/time/words.ts";
import { dateAt } from "../../rules/time/zone.ts";

/** These are fixed, so that the same declaration gets the same answer on any day. */
const FIRST_DAY = dayOfDate("2025-01-01");
const LAST_DAY = dayOfDate("2060-12-31");
const WEEKS_IN_A_MONTH = 5;
const MONDAY_TO_FRIDAY = [1, 2, 3, 4, 5];

/** `statesCovers` is also true for `covers: "day"`, which the spec leaves out. */
export function scheduleFault(spec: ScheduleSpec, statesCovers: boolean, statesRoll: boolean): string | undefined {
  const { recurrence } = spec;
  // These faults are reported with the manifest's.
  if (recurrence.every === "cron" && cronFault(recurrence.cron)) return undefined;
  if ("between" in recurrence && recurrence.between[0] > recurrence.between[1]) return undefined;
  const eitherDay = recurrence.every === "cron" ? meansNthWeekday(recurrence.cron) : undefined;
  if (eitherDay) return eitherDay;
  const timing = firingTimesOf(recurrence);
  if (timing.grain !== "day") {
    if (!statesCovers) return undefined;
    return `covers needs a schedule that fires at most once a day, and this one has ${timing.grain} keys. Remove it, and use over() for a longer window.`;
  }
  if (spec.for === "previous" && !statesCovers && recurrence.every !== "once" && isWeeklyOrRarer(timing)) {
    const frequency = isQuarterly(timing) ? "quarter" : frequencyOf(spec);
    return `for: "previous" could mean the day or the ${frequency} before it fires. Say which: covers: "${frequency}", or covers: "day".`;
  }
  return (
    (statesCovers ? undefined : missesLastWorkday(spec, timing)) ??
    alwaysOff(spec, timing) ??
    lacksRoll(spec, statesRoll) ??
    skipsShortMonths(spec) ??
    firesTooEarly(spec)
  );
}

/** By default one holiday would leave out the run of a whole week, month or year. */
function lacksRoll(spec: ScheduleSpec, statesRoll: boolean): string | undefined {
  if (!spec.calendar || statesRoll) return undefined;
  const frequency = frequencyOf(spec);
  if (frequency !== "month" && frequency !== "year" && !(frequency === "week" && spec.covers)) return undefined;
  return 'its day may be off the calendar. Say what happens then: roll: "next", "previous" or "skip".';
}

/** `0 9 1-7 * mon` looks like the first Monday, but cron takes the days that match either field. */
function meansNthWeekday(text: string): string | undefined {
  const { eitherDay, monthDays, weekdays } = readCron(text);
  const [first = 1] = monthDays;
  const isRange = monthDays.length >= 3 && monthDays.every((day, index) => day === first + index);
  if (!eitherDay || !isRange || monthDays.length === 31 || weekdays.length === 7) return undefined;
  return `cron "${text}" fires on each of the days ${first} to ${monthDays.at(-1)}, and on its weekdays in every week too. For the first such weekday, write { every: "month", on: ${first}, roll: "next" } with a calendar of those weekdays. If both are meant, give the task two schedules.`;
}

/** Firing on workdays for the day before gives periods from Sunday to Thursday, and none for Friday. */
function missesLastWorkday(spec: ScheduleSpec, { firesOn }: FiringTimes): string | undefined {
  if (spec.for !== "previous" || spec.roll === "previous") return undefined;
  const workdays = spec.calendar?.weekdays ?? MONDAY_TO_FRIDAY;
  const missed = workdays.find((weekday) => !workdays.includes((weekday % 7) + 1));
  const year = range(FIRST_DAY, FIRST_DAY + 366);
  if (!missed || !year.every((day) => firesOn(day) === workdays.includes(weekdayOf(day)))) return undefined;
  return `it fires on workdays for the day before, so no run is ever for a ${WEEKDAY_NAMES[missed - 1]}. For each workday's data, write { every: "day", for: "previous" } with a calendar of workdays. If it is meant, add covers: "day".`;
}

function isQuarterly({ firesOn }: FiringTimes): boolean {
  return range(FIRST_DAY, FIRST_DAY + 364).filter(firesOn).length === 4;
}

function isWeeklyOrRarer({ firesOn }: FiringTimes): boolean {
  return range(0, 11).every((month) => {
    const days = range(firstOfMonth(FIRST_DAY, month), firstOfMonth(FIRST_DAY, month + 1) - 1);
    return days.filter(firesOn).length <= WEEKS_IN_A_MONTH;
  });
}

/** Without `covers` the calendar applies to the key's date, which with `for: "previous"` is not the day on which the schedule fires. */
function alwaysOff(spec: ScheduleSpec, { firesOn }: FiringTimes): string | undefined {
  const { calendar, roll } = spec;
  if (!calendar?.weekdays.length || roll !== "skip" || spec.for !== "previous" || frequencyOf(spec) !== "week")
    return undefined;
  const keyWeekdays = new Set(
    range(FIRST_DAY, FIRST_DAY + 366)
      .filter(firesOn)
      .map((day) => weekdayOf(day - 1 + calendarLag(spec))),
  );
  if (calendar.weekdays.some((weekday) => keyWeekdays.has(weekday))) return undefined;
  const names = WEEKDAY_NAMES.filter((_, index) => keyWeekdays.has(index + 1)).join(" or ");
  const subject = calendarLag(spec) ? "it fires" : 'with for: "previous" its keys fall';
  return `${subject} on a ${names}, which is off the calendar "${calendar.name}", so its periods would be left out. Remove the calendar, or add roll: "next".`;
}

function skipsShortMonths(spec: ScheduleSpec): string | undefined {
  if (frequencyOf(spec) !== "month") return undefined;
  const february = range(firstOfMonth(FIRST_DAY, 1), firstOfMonth(FIRST_DAY, 2) - 1);
  if (february.some(firingTimesOf(spec.recurrence).firesOn)) return undefined;
  const loss = spec.covers === "month" ? "one month would never be covered" : "it would not fire every month";
  return `February lacks its day, so ${loss}. Use a day up to 28, or on: "last". To leave months out, write every: "year" with months.`;
}

function firesTooEarly(spec: ScheduleSpec): string | undefined {
  const { covers, timeZone } = spec;
  if (!covers || spec.for !== "previous" || spec.roll !== "previous") return undefined;
  for (const { at, coverage } of timetableOf([spec]).firings(FIRST_DAY * DAY, LAST_DAY * DAY)) {
    if (!coverage || at >= coveredSpan(coverage, timeZone).end) continue;
    return `roll: "previous" would fire it on ${dateAt(at, timeZone)} for a ${covers} that runs through ${dateOfDay(coverage.endDay - 1)}. Use roll: "next".`;
  }
  return undefined;
}
