// Schemas of the values that several declarations take. Each message continues "OPTION VALUE …".
import { z } from "zod";
import type { JsonObject } from "../rules/manifest.ts";
import { isTimeZone } from "../rules/time/zone.ts";
import { optionOf } from "./declaration.ts";
import { messageOf } from "./faults.ts";
import { LIMITS } from "./limits.ts";
import { didYouMean } from "./suggest.ts";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Weekday = (typeof WEEKDAYS)[number];

// Dots alone would be read as a step in a URL's path.
const NAME = new RegExp(`^(?!\\.+$)[\\p{L}\\p{M}\\p{Nd}_.-]{1,${LIMITS.nameLength}}$`, "u");

const NOT_A_DAY = 'is not a day of the month. Use 1 to 31, or "last".';
export const NOT_A_NAME = `is not a name. Use 1 to ${LIMITS.nameLength} letters, digits, "-", "_" or ".".`;

export const nameSchema = z.string().regex(NAME, NOT_A_NAME);
const textSchema = z.string().regex(/^[^\0\p{Cs}]*$/u, "holds a character that cannot be stored.");
export const descriptionSchema = textSchema.max(LIMITS.descriptionLength);
export const labelSchema = textSchema.min(1).max(200);
export const grainSchema = z.enum(["minute", "hour", "day"]);
export const joinSchema = z.enum(["all", "any"]);
export const modeSchema = z.enum(["normal", "dry-run", "paused"]);
export const overlapSchema = z.enum(["queue", "parallel", "skip", "newest"]);
export const logLevelSchema = z.enum(["debug", "info", "warn", "error"]);
export const dateSchema = z.iso.date('is not a date. Write one like "2027-03-01".');
export const weekdaySchema = z.enum(WEEKDAYS).transform((day) => WEEKDAYS.indexOf(day) + 1);

export const monthDaySchema = z.union([z.int().min(1, NOT_A_DAY).max(31, NOT_A_DAY), z.literal("last")], NOT_A_DAY);
export const unitSchema = z.enum(["minute", "hour", "day", "week", "month", "year"]);
export const poolsSchema = z.record(nameSchema, z.int().min(1).max(LIMITS.poolSlots));

export const zoneSchema = z.string().refine(isTimeZone, {
  error: ({ input }) => {
    const hint = didYouMean(String(input).replaceAll(" ", "_"), ["UTC", ...Intl.supportedValuesOf("timeZone")]);
    return `is not an IANA zone.${hint || ' Write one like "Europe/Berlin".'}`;
  },
});

/** Reads a time of day as minutes past midnight. */
export const timeSchema = z
  .string()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'is not a time of day. Write one from "00:00" to "23:59".')
  .transform((time) => Number(time.slice(0, -3)) * 60 + Number(time.slice(-2)));

/** Reads one item, or a list of them, as a list. */
export function oneOrMore<Item>(item: z.ZodType<Item>, least = 1, most = Number.MAX_SAFE_INTEGER): z.ZodType<Item[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).min(least).max(most));
}

export function ascending(numbers: number[]): number[] {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

const jsonSchemas = new WeakMap<z.ZodType, JsonObject>();

/** Reads a user's zod schema as the JSON Schema of what it accepts. */
export const jsonSchemaOfZod = z
  .custom<z.ZodType>((value) => optionOf(value, "_zod") !== undefined, "is not a zod 4 schema, such as z.object({}).")
  .transform((schema, context): JsonObject => {
    try {
      const json = jsonSchemas.get(schema) ?? JSON.parse(JSON.stringify(z.toJSONSchema(schema, { io: "input" })));
      jsonSchemas.set(schema, json);
      return json;
    } catch (error) {
      context.addIssue(`must describe JSON: ${messageOf(error)}. For a date, use z.iso.date() or z.iso.datetime().`);
      return z.NEVER;
    }
  });
