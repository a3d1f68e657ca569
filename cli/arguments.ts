import { InvalidArgumentError } from "commander";

/** Reads an option's value as a whole number within bounds. */
export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Reads an option's value as epoch milliseconds. Without an offset it is UTC, never the host's zone. */
export function instant(text: string): number {
  const [, date = "", time = "00:00", offset = "Z"] = INSTANT.exec(text) ?? [];
  const ms = Date.parse(`${date}T${time}${offset}`);
  // Date.parse would take 30 February for a day in March.
  if (!Number.isNaN(ms) && new Date(date).toISOString().startsWith(date)) return ms;
  throw new InvalidArgumentError("Give an instant such as 2027-03-01T08:00:00Z.");
}
