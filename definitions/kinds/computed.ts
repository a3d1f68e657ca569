import { z } from "zod";
import type { NodeContext } from "../context.ts";
import type { KindContext } from "../node.ts";

/** A value, or a function that works it out when the node runs. */
export type Computed<Value, Context = NodeContext> = Value | ((context: Context) => Value | Promise<Value>);

/** What can be passed to a script or put in a request. Anything but text and dates is written as JSON. */
export type Argument = string | number | boolean | bigint | object | null;
export type Arguments = Record<string, Argument | undefined>;

export function computedSchema<Value>(schema: z.ZodType<Value>, wanted: string): z.ZodType<Computed<Value>> {
  return z.custom<Computed<Value>>(
    (value) => typeof value === "function" || schema.safeParse(value).success,
    `is neither ${wanted} nor a function that gives it.`,
  );
}

export async function compute<Value>(option: Computed<Value>, context: NodeContext): Promise<Value> {
  return typeof option === "function" ? (option as (context: NodeContext) => Value)(context) : option;
}

export const argumentsSchema = computedSchema(
  z.record(z.string(), z.custom<Argument | undefined>().optional()),
  "an object",
);

export const outputSchema = z.custom<z.ZodType>(
  (value) => typeof (value as z.ZodType | null)?.safeParseAsync === "function",
  "is not a zod schema.",
);

export const envNameSchema = z
  .string()
  .regex(/^[a-z_]\w*$/i, "is not the name of an environment variable. Put the value in a variable, and name that.");

/** The options that are given, one to a line, with functions as the user wrote them. */
export function sourceOfOptions(options: Record<string, unknown>, context: KindContext): string {
  const written = (value: unknown): string =>
    typeof value === "function"
      ? context.sourceOf(value as () => unknown)
      : JSON.stringify(value, (_key, item) => (typeof item === "bigint" ? String(item) : item));
  return Object.entries(options)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}: ${written(value)}`)
    .join("\n");
}
