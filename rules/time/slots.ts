// A slot is a period and its firing time. This works out one day's slots in a zone, whether or not the schedule fires that day.
import type { Grain, ScheduleSpec } from "../manifest.ts";
import { DAY, floorTo, HOUR } from "./days.ts";
import type { FiringTimes } from "./firing-times.ts";
import { GRAIN_LENGTH, keyOfWall, type Period, periodAt, periodsIn, wallOfKey } from "./period.ts";
import { dayAt, instantOfWall, instantsShowing, offsetAt, startOfDay, startOfWall } from "./zone.ts";

export interface Slot extends Period {
  at: number;
  /** The day whose times it comes from. With `for: "previous"` that can be the day after its key's. */
  firingDay: number;
}

/** The slots whose keys, of the given grain, bear the date of `day`. */
export function slotsOf(schedule: ScheduleSpec, timing: FiringTimes, grain: Grain, day: number): Slot[] {
  const previous = schedule.for === "previous";
  if (!timing.followsRealTime) return byWallClock(timing, grain, day, previous, schedule.timeZone);
  return (grain === "hour" ? byRealHours : byRealMinutes)(timing, day, previous, schedule.timeZone);
}

function byWallClock({ times, step }: FiringTimes, grain: Grain, day: number, previous: boolean, zone: string): Slot[] {
  const walls = [day, day + 1].flatMap((firingDay) => times.map((time) => firingDay * DAY + time));
  const keyWallOf = (wall: number): number => floorTo(wall, GRAIN_LENGTH[grain]) - (previous ? step : 0);
  return walls.flatMap((wall, index) => {
    const keyWall = keyWallOf(wall);
    if (Math.floor(keyWall / DAY) !== day) return [];
    const endWall = Math.min(keyWall + step, keyWallOf(walls[index + 1] ?? Infinity));
    return {
      key: keyOfWall(keyWall, grain),
      start: startOfWall(keyWall, zone),
      end: startOfWall(endWall, zone),
      at: instantOfWall(wall, zone),
      firingDay: Math.floor(wall / DAY),
    };
  });
}

/** One slot for each hour that the clocks show. An hour that starts late, after a half-hour change, fires no earlier. */
function byRealHours({ times }: FiringTimes, day: number, previous: boolean, zone: string): Slot[] {
  const hours = periodsIn({ start: startOfDay(day, zone), end: startOfDay(day + 1, zone) }, "hour", zone);
  return hours.flatMap((period) => {
    const firingHour = previous ? periodAt(period.end, "hour", zone) : period;
    const hourWall = wallOfKey(firingHour.key);
    const firingDay = Math.floor(hourWall / DAY);
    const time = times.find((candidate) => firingDay * DAY + floorTo(candidate, HOUR) === hourWall);
    if (time === undefined) return [];
    const at = Math.max(firingHour.start, firingDay * DAY + time - offsetAt(firingHour.start, zone));
    return { ...period, at, firingDay };
  });
}

/** One slot each time that the clocks show a firing time: none for a skipped time, two for a repeated one. */
function byRealMinutes({ times, step }: FiringTimes, day: number, previous: boolean, zone: string): Slot[] {
  const instants = (previous ? [day - 1, day, day + 1] : [day, day + 1])
    .flatMap((firingDay) => times.flatMap((time) => instantsShowing(firingDay * DAY + time, zone)))
    .sort((a, b) => a - b);

  // Where a clock change breaks the step, the period between two firings stretches or shrinks to leave no gap.
  const stepFrom = (instant: number, neighbour: number | undefined): number => {
    if (neighbour === undefined) return step;
    const change = Math.abs(offsetAt(neighbour, zone) - offsetAt(instant, zone));
    const distance = Math.abs(neighbour - instant);
    return change > 0 && distance <= 2 * step + change ? distance : step;
  };
  const starts: number[] = [];
  for (const [index, at] of instants.entries()) {
    const before = instants[index - 1];
    const start = previous ? at - stepFrom(at, before) : at;
    // If the period before was shortened, a whole step back could reach its start. Then start at the firing before.
    starts.push(before !== undefined && start <= (starts.at(-1) ?? before) ? before : start);
  }

  return instants.flatMap((at, index) => {
    const start = starts[index] ?? at;
    if (dayAt(start, zone) !== day) return [];
    const fullEnd = previous ? at : at + stepFrom(at, instants[index + 1]);
    const end = Math.min(fullEnd, starts[index + 1] ?? Infinity);
    return { key: periodAt(start, "minute", zone).key, start, end, at, firingDay: dayAt(at, zone) };
  });
}
