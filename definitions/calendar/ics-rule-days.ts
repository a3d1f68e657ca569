// The days that an RRULE gives. The iterator of ical.js is not used: it gets many valid rules silently wrong.
import { firstOfMonth, firstOfWeek, firstOfYear, partsOfDay, range, weekdayOf } from "../../rules/time/days.ts";
import type { Rule } from "./ics-rule.ts";

/**
 * The rule's days from `start` through `last`, in order.
 * `onWork` is told how many checks are made, and throws to stop a rule that searches too long.
 */
export function ruleDays(given: Rule, start: number, last: number, onWork: (checks: number) => void): number[] {
  const rule = withDefaults(given, start);
  const { count = Infinity, positions } = rule;
  const checksPerDay = 1 + ([rule.weekdays, rule.monthDays, rule.yearDays, positions].flat().length >> 4);
  const found: number[] = [];
  for (let index = 0; found.length < count; index += rule.interval) {
    const first = firstOfCycle(rule, start, index);
    // A cycle that lies beyond all dates starts at NaN.
    if (!(first <= last)) break;
    const candidates = candidatesIn(rule, first, firstOfCycle(rule, start, index + 1));
    onWork(candidates.length * checksPerDay);
    const matching = candidates.filter((day) => isMatch(rule, day));
    const chosen = matching.filter((_, at) => isAtOneOf(positions, at, matching.length));
    found.push(...chosen.filter((day) => day >= start && day <= last));
  }
  return found.slice(0, count);
}

/** A rule that names no day takes it from its start. */
function withDefaults(rule: Rule, start: number): Rule {
  if (rule.weekdays || rule.monthDays || rule.yearDays || rule.frequency === "DAILY") return rule;
  if (rule.frequency === "WEEKLY") return { ...rule, weekdays: [{ weekday: weekdayOf(start), nth: undefined }] };
  const { month, dayOfMonth } = partsOfDay(start);
  const months = rule.frequency === "YEARLY" ? (rule.months ?? [month]) : rule.months;
  return { ...rule, months, monthDays: [dayOfMonth] };
}

/** The first day of the day, week, month or year that is `index` after the one that holds `start`. */
function firstOfCycle({ frequency, weekStart }: Rule, start: number, index: number): number {
  if (frequency === "DAILY") return start + index;
  if (frequency === "WEEKLY") return firstOfWeek(start, index, weekStart);
  return frequency === "MONTHLY" ? firstOfMonth(start, index) : firstOfYear(start, index);
}

/** Most rules are yearly and name a month, so the other months are not examined. */
function candidatesIn({ frequency, months }: Rule, first: number, end: number): number[] {
  if (frequency !== "YEARLY" || !months) return range(first, end - 1);
  return range(1, 12)
    .filter((month) => months.includes(month))
    .flatMap((month) => range(firstOfMonth(first, month - 1), firstOfMonth(first, month) - 1));
}

function isMatch(rule: Rule, day: number): boolean {
  const { months, monthDays, yearDays, weeks, weekdays } = rule;
  if (months && !months.includes(partsOfDay(day).month)) return false;
  if (monthDays && !isAtOneOf(monthDays, ...placeIn(firstOfMonth, day))) return false;
  if (yearDays && !isAtOneOf(yearDays, ...placeIn(firstOfYear, day))) return false;
  if (weeks) {
    // A week belongs to the year that holds its fourth day.
    const fourthDay = firstOfWeek(day, 0, rule.weekStart) + 3;
    if (!isAtOneOf(weeks, ...placeAmongWeekdays(firstOfYear, fourthDay))) return false;
  }
  if (!weekdays) return true;
  const countedIn = rule.frequency === "MONTHLY" || months ? firstOfMonth : firstOfYear;
  return weekdays.some(
    ({ weekday, nth }) =>
      weekday === weekdayOf(day) && (nth === undefined || isAtOneOf([nth], ...placeAmongWeekdays(countedIn, day))),
  );
}

type Place = [index: number, length: number];

/** Where a day lies in its month or year. */
function placeIn(firstOf: typeof firstOfMonth, day: number): Place {
  const first = firstOf(day, 0);
  return [day - first, firstOf(day, 1) - first];
}

/** Where a Monday lies among the Mondays of its month or year, and likewise for the other weekdays. */
function placeAmongWeekdays(firstOf: typeof firstOfMonth, day: number): Place {
  const [index, length] = placeIn(firstOf, day);
  const before = Math.floor(index / 7);
  const after = Math.floor((length - 1 - index) / 7);
  return [before, before + 1 + after];
}

/** Position 1 is the first, and -1 the last. With no positions, all count. */
function isAtOneOf(positions: number[] | undefined, index: number, length: number): boolean {
  return !positions || positions.includes(index + 1) || positions.includes(index - length);
}
