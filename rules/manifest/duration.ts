import { z } from "zod";
import { LIMITS } from "./limits.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d) ?/g;

/** Such as `"90s"`, `"2m"`, `"36h"`, `"7d"` or `"1h30m"`. */
export type Duration = `${number}${string}${keyof typeof UNIT_MS}` | `${number}${keyof typeof UNIT_MS}`;

/** In milliseconds; `undefined` if the text is not a duration. */
export function readDuration(text: string): number | undefined {
  let total = 0;
  const rest = text.replace(PART, (_part, count: string, unit: keyof typeof UNIT_MS) => {
    total += Number(count) * UNIT_MS[unit];
    return "";
  });
  return text !== "" && rest === "" ? Math.round(total) : undefined;
}

/** Reads a duration, zero included, as milliseconds. */
export const delaySchema = z.custom<Duration>().transform((value, context): number => {
  const ms = typeof value === "string" && value.length < 50 ? readDuration(value) : undefined;
  if (ms === undefined) context.addIssue('is not a duration. Write one like "90s", "2m", "36h" or "7d".');
  else if (ms > LIMITS.durationDays * UNIT_MS.d) context.addIssue(`is over the limit of ${LIMITS.durationDays} days.`);
  return ms ?? Number.NaN;
});

/** Reads a duration above zero as milliseconds. */
export const durationSchema = delaySchema.refine((ms) => ms !== 0, "must be longer than zero.");
