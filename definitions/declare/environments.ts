import { z } from "zod";
import { NOT_A_NAME, nameSchema } from "../../rules/manifest/values.ts";
import type { Json, JsonObject } from "../../rules/manifest.ts";
import { looksSecret } from "../../rules/redaction/parts.ts";
import { didYouMean } from "../options/suggest.ts";

/** Used when none is named. Any other guess could send a laptop's run to production. */
const DEFAULT_NAME = "dev";
const VARIABLE_NAME = /^[A-Z]+(_[A-Z\d]+)+$/;

/** An environment's name, or a function that picks one of those that the project declares. */
export type EnvironmentChoice = string | ((names: string[]) => string | undefined);

export interface ChosenEnvironment {
  name: string;
  values: JsonObject;
  /** Of all that are declared. */
  names: string[];
}

/** Set while a project is being loaded. Under a test runner it is not. */
let loading: { choice: EnvironmentChoice | undefined; chosen?: ChosenEnvironment } | undefined;

/**
 * Declares what differs between a project's environments. It gives the values of the one that `--env` or
 * `TIDEGATE_ENV` names, or else of `dev`, with its `name`.
 *
 * @example
 * ```ts
 * export const env = environments({
 *   dev: { schema: "scratch" },
 *   production: { schema: "sales" },
 * });
 * ```
 */
export function environments<const All extends Record<string, Record<string, Json>>>(
  all: All,
): All[keyof All] & { readonly name: keyof All & string } {
  if (loading?.chosen) throw new Error("environments() is called twice. Call it once, and import what it returns.");
  const names = Object.keys(all ?? {});
  if (names.length === 0) throw new Error("environments() needs at least one, as in { dev: {}, production: {} }.");
  const keys = new Set(Object.values(all).flatMap((values) => Object.keys(values ?? {})));
  const faults = names.flatMap((name) =>
    faultsOf(name, all[name], keys).map((each) => `environment "${name}": ${each}`),
  );
  if (faults.length > 0) throw new Error(faults.join(" "));

  const name = chosenOf(names);
  const values = all[name] as All[keyof All];
  if (loading) loading.chosen = { name, values: JSON.parse(JSON.stringify(values)), names };
  return { ...values, name };
}

/** Runs a project's modules in an environment. Loads must take turns. */
export async function inEnvironment<Result>(
  choice: EnvironmentChoice | undefined,
  evaluate: () => Promise<Result>,
): Promise<[Result, ChosenEnvironment | undefined]> {
  const own: typeof loading = { choice };
  loading = own;
  try {
    return [await evaluate(), own.chosen];
  } finally {
    loading = undefined;
  }
}

function chosenOf(names: string[]): string {
  const choice = loading?.choice;
  const wanted = (typeof choice === "function" ? choice(names) : choice) || process.env.TIDEGATE_ENV;
  if (names.includes(wanted || DEFAULT_NAME)) return wanted || DEFAULT_NAME;
  const declared = `The project has ${names.join(", ")}.`;
  if (!wanted) throw new Error(`no environment is named. Give --env, or set TIDEGATE_ENV. ${declared}`);
  throw new Error(`there is no environment "${wanted}".${didYouMean(wanted, names) || ` ${declared}`}`);
}

function faultsOf(name: string, values: Record<string, unknown> | undefined, keys: Set<string>): string[] {
  if (!nameSchema.safeParse(name).success) return [`that ${NOT_A_NAME}`];
  if (typeof values !== "object" || values === null || Array.isArray(values)) return ["it must be an object."];
  return [...keys].flatMap((key) => {
    const value = values[key];
    if (key === "name") return "name is the environment's own name. Call the value something else.";
    if (value === undefined) return `${key} is missing. Each environment states every value, if only as null.`;
    if (!z.json().safeParse(value).success)
      return `${key} is not JSON. To choose code, compare the environment's name.`;
    if (holdsSecret(key, value))
      return `${key} looks like a secret, and would be shown. Give a variable's name instead.`;
    return [];
  });
}

function holdsSecret(key: string, value: unknown): boolean {
  if (typeof value === "string") return value !== "" && !VARIABLE_NAME.test(value) && looksSecret(key, value);
  return typeof value === "object" && Object.entries(value ?? {}).some((entry) => holdsSecret(...entry));
}
