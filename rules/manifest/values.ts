// The values that both declarations and manifests hold. Each message continues "OPTION VALUE …".
import { z } from "zod";
import { LIMITS } from "./limits.ts";

// Dots alone would be read as a step in a URL's path.
const NAME = new RegExp(`^(?!\\.+$)[\\p{L}\\p{M}\\p{Nd}_.-]{1,${LIMITS.nameLength}}$`, "u");

const NOT_A_DAY = 'is not a day of the month. Use 1 to 31, or "last".';
export const NOT_A_NAME = `is not a name. Use 1 to ${LIMITS.nameLength} letters, digits, "-", "_" or ".".`;

export const nameSchema = z.string().regex(NAME, NOT_A_NAME);
const textSchema = z.string().regex(/^[^\0\p{Cs}]*$/u, "holds a character that cannot be stored.");
export const descriptionSchema = textSchema.max(LIMITS.descriptionLength);
export const labelSchema = textSchema.min(1).max(200);
/** It is a name in SQL, in a variable and in code, so it is plainer than other names. */
export const dimensionNameSchema = z
  .string()
  .regex(
    /^[a-z][A-Za-z0-9_]{0,39}$/,
    'is not a name for a dimension. Use a small letter, then up to 39 letters, digits or "_".',
  );
export const memberTextSchema = z
  .string()
  .min(1, "is empty.")
  .max(LIMITS.memberLength, `is over the limit of ${LIMITS.memberLength} characters.`)
  .regex(/^[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}]*$/u, "holds a line break or a control character.")
  .refine((text) => text === text.trim(), "starts or ends with a space.");
/** A whole number stands for its digits. */
export const memberSchema = z
  .union([z.string(), z.int().transform(String)], "is neither text nor a whole number.")
  .pipe(memberTextSchema);
export const grainSchema = z.enum(["minute", "hour", "day"]);
export const unitSchema = z.enum(["minute", "hour", "day", "week", "month", "year"]);
export const joinSchema = z.enum(["all", "any"]);
export const dateSchema = z.iso.date('is not a date. Write one like "2027-03-01".');
export const monthDaySchema = z.union([z.int().min(1, NOT_A_DAY).max(31, NOT_A_DAY), z.literal("last")], NOT_A_DAY);
export const poolsSchema = z.record(nameSchema, z.int().min(1).max(LIMITS.poolSlots));

/** Reads a time of day as minutes past midnight. */
export const timeSchema = z
  .string()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'is not a time of day. Write one from "00:00" to "23:59".')
  .transform((time) => Number(time.slice(0, -3)) * 60 + Number(time.slice(-2)));

// As a manifest stores them.
export const minuteOfDay = z.int().min(0).max(1439);
export const delayMs = z
  .int()
  .min(0)
  .max(LIMITS.durationDays * 86_400_000);
export const durationMs = delayMs.min(1);

const cosmetics = new WeakSet<z.ZodType>();

/** Marks a field that changes no run. `diff` shows its change, and lists no task as downstream of it. */
export function cosmetic<Schema extends z.ZodType>(schema: Schema): Schema {
  const copy = schema.clone();
  cosmetics.add(copy);
  return copy;
}

export function isCosmetic(schema: z.ZodType): boolean {
  return cosmetics.has(schema);
}
