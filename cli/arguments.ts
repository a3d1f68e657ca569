import { InvalidArgumentError } from "commander";
import { readInstant } from "../rules/time/instant.ts";

/** Reads an option's value as a whole number within bounds. */
export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** Reads an option's value as epoch milliseconds. Without an offset it is UTC, never the host's zone. */
export function instant(text: string): number {
  const ms = readInstant(text);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError("Give an instant such as 2027-03-01T08:00:00Z.");
}
