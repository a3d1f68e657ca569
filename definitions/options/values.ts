// Schemas of the values that several declarations take. Each message continues "OPTION VALUE …".
import { z } from "zod";
import type { JsonObject } from "../../rules/manifest.ts";
import { isTimeZone, timeZoneNames } from "../../rules/time/zone-rules.ts";
import { optionOf } from "../declare/declaration.ts";
import { messageOf } from "./faults.ts";
import { didYouMean } from "./suggest.ts";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Weekday = (typeof WEEKDAYS)[number];

export const weekdaySchema = z.enum(WEEKDAYS).transform((day) => WEEKDAYS.indexOf(day) + 1);

/** Old names such as "EST" are valid, but would be a wrong guess at what "PST" or "BST" means. */
const SUGGESTED_ZONES = timeZoneNames().filter((name) => name === "UTC" || name.includes("/"));

/** The schema of an option that is an IANA time zone. */
export const zoneSchema = z.string().refine(isTimeZone, {
  error: ({ input }) => {
    const hint = didYouMean(String(input).replaceAll(" ", "_"), SUGGESTED_ZONES);
    return `is not an IANA zone.${hint || ' Write one like "Europe/Berlin".'}`;
  },
});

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
