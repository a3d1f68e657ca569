import type { Grain, MonthDay, Recurrence } from "../manifest.ts";
import { cronFiresOn, readCron } from "./cron.ts";
import { DAY, dayOfDate, HOUR, MINUTE, partsOfDay, range, SECOND, weekdayOf } from "./days.ts";

/** What every kind of recurrence comes down to: some times of day, on some days. */
export interface FiringTimes {
  grain: Grain;
  /** Milliseconds past midnight, rising. */
  times: number[];
  /** The length of a period, and how far back `for: "previous"` reaches. */
  step: number;
  /** It fires in every hour that the clocks show: twice in a repeated hour, and not in a skipped one. */
  followsRealTime: boolean;
  firesOn(day: number): boolean;
}

export function firingTimesOf(recurrence: Recurrence): FiringTimes {
  switch (recurrence.every) {
    case "minute":
      return withinDay("minute", range(...recurrence.between, recurrence.step), recurrence.step * MINUTE, true);
    case "hour": {
      const { between, step } = recurrence;
      return withinDay("hour", range(...between, step * 60), step * HOUR, step === 1);
    }
    case "hours":
      return withinDay("hour", minutesOfDay(recurrence.hours, [recurrence.minute]), HOUR, false);
    case "day":
      return daily(recurrence.at * MINUTE, () => true);
    case "week":
      return daily(recurrence.at * MINUTE, (day) => recurrence.on.includes(weekdayOf(day)));
    case "month":
      return daily(recurrence.at * MINUTE, (day) => isMonthDay(recurrence.on, day));
    case "year": {
      const { at, months, on } = recurrence;
      return daily(at * MINUTE, (day) => months.includes(partsOfDay(day).month) && isMonthDay(on, day));
    }
    case "once": {
      const only = dayOfDate(recurrence.date);
      return daily(recurrence.second * SECOND, (day) => day === only);
    }
    case "cron":
      return cronFiringTimes(recurrence.cron);
  }
}

function cronFiringTimes(text: string): FiringTimes {
  const cron = readCron(text);
  const minutes = minutesOfDay(cron.hours, cron.minutes);
  const firesOn = (day: number): boolean => cronFiresOn(cron, day);
  if (cron.minutes.length > 1)
    return { ...withinDay("minute", minutes, cron.minuteStep * MINUTE, cron.followsRealTime), firesOn };
  if (cron.hours.length > 1)
    return { ...withinDay("hour", minutes, cron.hourStep * HOUR, cron.followsRealTime), firesOn };
  return { ...withinDay("day", minutes, DAY, false), firesOn };
}

function withinDay(grain: Grain, minutes: number[], step: number, followsRealTime: boolean): FiringTimes {
  return { grain, times: minutes.map((minute) => minute * MINUTE), step, followsRealTime, firesOn: () => true };
}

function daily(time: number, firesOn: FiringTimes["firesOn"]): FiringTimes {
  return { grain: "day", times: [time], step: DAY, followsRealTime: false, firesOn };
}

function minutesOfDay(hours: number[], minutes: number[]): number[] {
  return range(0, 23).flatMap((hour) => (hours.includes(hour) ? minutes.map((minute) => hour * 60 + minute) : []));
}

function isMonthDay(on: MonthDay[], day: number): boolean {
  return on.includes(partsOfDay(day).dayOfMonth) || (on.includes("last") && partsOfDay(day + 1).dayOfMonth === 1);
}
