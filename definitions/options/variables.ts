// Options that name variables. The schema notes each name that it reads, so a kind need not list what it needs.
import { z } from "zod";
import { isOwnCredential, OWN_CREDENTIAL_FAULT, OWN_CREDENTIAL_FIX } from "../../rules/own-settings.ts";

/** Deep enough for `from.storage`, and for what an extension may nest. */
const MAX_DEPTH = 4;

let noted: Set<string> | undefined;
const carried = new WeakMap<object, string[]>();

/** Like `envNameSchema`, for a variable that need not be set. */
export const optionalEnvNameSchema = z
  .string()
  .regex(/^[a-z_]\w*$/i, "is not the name of an environment variable. Put the value in a variable, and name that.")
  .refine((name) => !isOwnCredential(name), `${OWN_CREDENTIAL_FAULT} ${OWN_CREDENTIAL_FIX}`);

/**
 * The schema of an option that names a secret, which the project's provider or the worker's environment holds.
 * `doctor` and a starting worker list those that are missing.
 */
export const envNameSchema = optionalEnvNameSchema.superRefine((name) => void noted?.add(name));

/** What `parse` gives, and the names that `envNameSchema` read meanwhile. */
export function notingVariables<Result>(parse: () => Result): [Result, string[]] {
  const outer = noted;
  const names = new Set<string>();
  noted = names;
  try {
    return [parse(), [...names]];
  } finally {
    noted = outer;
  }
}

/**
 * For a function that turns options into a value for a node's option, as `pagedApi` does. A node that is given `value`
 * then needs the variables that `schema` finds in `options`, and those of any storage among them.
 */
export function carryVariables<Value extends object>(value: Value, options: unknown, schema?: z.ZodType): Value {
  const [, names] = notingVariables(() => schema?.safeParse(options));
  carried.set(value, [...names, ...variablesCarriedIn(options)]);
  return value;
}

export function variablesCarriedIn(value: unknown, depth = MAX_DEPTH): string[] {
  if (Object(value) !== value) return [];
  const own = carried.get(value as object);
  if (own) return own;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  if (!isPlain || depth === 0) return [];
  return Object.values(value as object).flatMap((part) => variablesCarriedIn(part, depth - 1));
}
