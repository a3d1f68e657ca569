// The IANA time zone database, from a package. Node.js and browsers each have their own copy, often years old.
import moment from "moment-timezone";
import { DAY, SECOND } from "./days.ts";

/** The IANA release, such as "2026f". A later release sorts later as text. */
export const ZONE_RULES_VERSION: string = moment.tz.dataVersion;

/** The package lists clock changes through 2499. */
const LISTED_UNTIL = Date.UTC(2499, 0);
/** Dates and weekdays repeat every 400 years. */
const GREGORIAN_CYCLE = 146_097 * DAY;

export function timeZoneNames(): string[] {
  return moment.tz.names();
}

export function isTimeZone(name: string): boolean {
  // The package would also take "Europe_Berlin", which databases do not.
  return moment.tz.zone(name)?.name.toLowerCase() === name.toLowerCase();
}

/** Gives a function that says how far the zone's clocks are ahead of UTC at an instant. */
export function offsetReader(name: string): (instant: number) => number {
  const zone = moment.tz.zone(name);
  if (!zone) throw new RangeError(`"${name}" is not a time zone in the IANA rules ${ZONE_RULES_VERSION}.`);
  return (instant) => {
    const cycles = instant < LISTED_UNTIL ? 0 : Math.floor((instant - LISTED_UNTIL) / GREGORIAN_CYCLE) + 1;
    const minutesBehind = zone.utcOffset(instant - cycles * GREGORIAN_CYCLE);
    return minutesBehind === 0 ? 0 : -Math.round(minutesBehind * 60) * SECOND;
  };
}
