import { z } from "zod";
import type { KindContext } from "../../extend/kind-context.ts";
import type { NodeContext } from "../declare/context.ts";
import { Declaration } from "../declare/declaration.ts";

/** A value, or a function that works it out when the node runs. */
export type Computed<Value, Context = NodeContext> = Value | ((context: Context) => Value | Promise<Value>);

/** What can be passed to a script or put in a request. Anything but text and dates is written as JSON. */
export type Argument = string | number | boolean | bigint | object | null;
/** Named arguments. Those that are `undefined` are left out. */
export type Arguments = Record<string, Argument | undefined>;

/** The schema of an option that is the user's function. */
export function codeSchema<Code = (context: NodeContext) => unknown>(): z.ZodType<Code, Code> {
  return z.custom<Code>((value) => typeof value === "function", "is not a function.");
}

/**
 * The schema of an option that is a value, or a function that gives one when the node runs. Read it with `compute`.
 * `wanted` names the value in a fault, as in "a path". `schema` only checks a fixed value, and does not transform it.
 */
export function computedSchema<Value>(
  schema: z.ZodType<Value>,
  wanted: string,
): z.ZodType<Computed<Value>, Computed<Value>> {
  return z.custom<Computed<Value>>(
    (value) => typeof value === "function" || schema.safeParse(value).success,
    `is neither ${wanted} nor a function that gives it.`,
  );
}

/** The schema of an option that is one of the project's declarations, such as a task or a channel. */
export function declarationSchema<Handle extends Declaration>(kind: Handle["kind"]): z.ZodType<Handle, Handle> {
  return z.custom<Handle>(
    (value) => value instanceof Declaration && value.kind === kind,
    `is not ${kind === "event" ? "an" : "a"} ${kind}. Use what ${kind}() returns.`,
  );
}

/** The value of a `Computed` option for this attempt. */
export async function compute<Value>(option: Computed<Value>, context: NodeContext): Promise<Value> {
  return typeof option === "function" ? (option as (context: NodeContext) => Value)(context) : option;
}

/** The schema of named arguments, or of a function that gives them. Read it with `entriesOf`. */
export const argumentsSchema = computedSchema(
  z.record(z.string(), z.custom<Argument | undefined>().optional()),
  "an object",
);

/** The schema of an option that is itself a zod schema. Apply that with `fitted`. */
export const outputSchema = z.custom<z.ZodType>(
  (value) => typeof (value as z.ZodType | null)?.safeParseAsync === "function",
  "is not a zod schema.",
);

/** The options that are given, one to a line, with functions as the user wrote them. */
export function sourceOfOptions(options: Record<string, unknown>, context: KindContext): string {
  // `JSON.stringify` would drop these or write `{}`, and `diff` would then miss a change to them.
  const plain = (value: unknown): unknown => {
    if (typeof value === "function") return context.sourceOf(value as () => unknown);
    if (typeof value === "bigint" || value instanceof RegExp) return String(value);
    if (value instanceof Map || value instanceof Set) return [...value];
    if (value instanceof Declaration) return context.include(value);
    if (value instanceof z.ZodType) return z.toJSONSchema(value, { io: "input", unrepresentable: "any" });
    return value;
  };
  const written = (value: unknown): unknown =>
    typeof value === "function" ? plain(value) : JSON.stringify(value, (_key, item) => plain(item));
  return Object.entries(options)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}: ${written(value)}`)
    .join("\n");
}
