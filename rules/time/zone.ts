// Converts between instants and what a zone's clocks show. A `wall` is such a reading, in ms as if it were in UTC.
import { DAY, dateOfDay, dayOfDate, MINUTE, SECOND } from "./days.ts";
import { memoise } from "./memoise.ts";
import { offsetReader } from "./zone-rules.ts";

/** A zone's offsets through one UTC day. No zone changes its clocks twice in a day. */
interface Offsets {
  before: number;
  after: number;
  changesAt: number;
}

/** The offsets of each UTC day are found once, so that converting an instant costs a lookup. */
const offsetsIn = memoise(1024, (zone: string): ((utcDay: number) => Offsets) => {
  const read = offsetReader(zone);
  return memoise(8192, (utcDay) => {
    let low = utcDay * DAY - SECOND;
    let high = low + DAY;
    const before = read(low);
    const after = read(high);
    while (before !== after && high - low > SECOND) {
      const middle = low + Math.floor((high - low) / 2 / SECOND) * SECOND;
      if (read(middle) === before) low = middle;
      else high = middle;
    }
    return { before, after, changesAt: high };
  });
});

/** How far the zone's clocks are ahead of UTC. */
export function offsetAt(instant: number, zone: string): number {
  const { before, after, changesAt } = offsetsIn(zone)(Math.floor(instant / DAY));
  return instant < changesAt ? before : after;
}

/** The first clock change after `from`, up to and including `through`. */
export function clockChangeIn(from: number, through: number, zone: string): number | undefined {
  const offsetsOn = offsetsIn(zone);
  for (let utcDay = Math.floor(from / DAY); utcDay * DAY <= through; utcDay++) {
    const { before, after, changesAt } = offsetsOn(utcDay);
    if (before !== after && changesAt > from && changesAt <= through) return changesAt;
  }
  return undefined;
}

/** What the zone's clocks show at an instant, as milliseconds to read with `Date`'s UTC methods. */
export function wallAt(instant: number, zone: string): number {
  return instant + offsetAt(instant, zone);
}

export function dayAt(instant: number, zone: string): number {
  return Math.floor(wallAt(instant, zone) / DAY);
}

export function dateAt(instant: number, zone: string): string {
  return dateOfDay(dayAt(instant, zone));
}

/** Each instant at which the clocks show `wall`: none if it is skipped, two if it is repeated. */
export function instantsShowing(wall: number, zone: string): number[] {
  const before = offsetAt(wall - DAY, zone);
  const after = offsetAt(wall + DAY, zone);
  if (before === after) return [wall - before];
  return [wall - before, wall - after].filter((instant) => wallAt(instant, zone) === wall);
}

/** A skipped time moves later by the length of the gap; a repeated one is its first pass. */
export function instantOfWall(wall: number, zone: string): number {
  return instantsShowing(wall, zone)[0] ?? wall - offsetAt(wall - DAY, zone);
}

/** The first instant at which the clocks show `wall` or later, so a skipped time gives the end of the gap. */
export function startOfWall(wall: number, zone: string): number {
  return instantsShowing(wall, zone)[0] ?? clockChangeIn(wall - DAY, wall + DAY, zone) ?? wall;
}

export function startOfDay(day: number, zone: string): number {
  return startOfWall(day * DAY, zone);
}

export function instantAt(date: string, minuteOfDay: number, zone: string): number {
  return instantOfWall(dayOfDate(date) * DAY + Math.round(minuteOfDay * MINUTE), zone);
}

export function addDays(date: string, days: number): string {
  return dateOfDay(dayOfDate(date) + days);
}
