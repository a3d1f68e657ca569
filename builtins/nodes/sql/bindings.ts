import {
  type Arguments,
  type Computed,
  compute,
  type Dialect,
  type NodeCall,
  type NodeJob,
  Refusal,
  type Statement,
} from "../../../extend.ts";
import { bindValues } from "../../databases/sql-text/lists.ts";
import { periodValue } from "../../databases/sql-text/period-values.ts";
import type { ScriptStatement } from "../../databases/sql-text/split.ts";

export interface Bindings {
  names: string[];
  bind(statement: ScriptStatement, dialect: Dialect): Statement;
}

export async function bindingsOf(
  values: Computed<Arguments> | undefined,
  { context, job }: NodeCall<unknown>,
): Promise<Bindings> {
  return bindingsFor(await compute(values ?? {}, context), job);
}

export function bindingsFor(values: Arguments, job: NodeJob): Bindings {
  const given: Arguments = { ...job.partition, ...values };
  function valueNamed(name: string, dialect: Dialect): unknown {
    if (!Object.hasOwn(given, name)) return periodValue(name, job.period, job.timeZone, dialect);
    const value: unknown = given[name];
    if (value === undefined) {
      throw new Refusal("invalid", `The value of :${name} is undefined.`, { fix: "Give null to mean NULL." });
    }
    const [what, fix] = unbindable(value instanceof Set ? [...value] : value, new Set()) ?? [];
    if (what) throw new Refusal("invalid", `The value of :${name} is or holds ${what}.`, { fix });
    return value;
  }
  return {
    names: Object.keys(given),
    bind(statement, dialect) {
      const values = statement.names.map((name) => valueNamed(name, dialect));
      return bindValues(statement, values, dialect);
    },
  };
}

/** What a database would get as "NaN", "{}" or "[object Map]", and the fix. */
function unbindable(value: unknown, seen: Set<object>): [string, string] | undefined {
  if (Number.isNaN(value)) return ["NaN", 'Check what it is computed from. If it is meant, give the text "NaN".'];
  if (typeof value === "function") return ["a function", "Give its result."];
  if (typeof value !== "object" || value === null || value instanceof Uint8Array || seen.has(value)) return undefined;
  if (value instanceof Promise) return ["a promise", "Await it."];
  if (value instanceof Map) return ["a Map", "Give an object, or an array of its keys or values."];
  if (value instanceof Set) return ["a Set inside another value", "Give an array."];
  if (value instanceof Date && Number.isNaN(value.getTime())) return ["an invalid Date", "Check what it is made from."];
  seen.add(value);
  // Other classes choose their own text or JSON.
  if ("toJSON" in value) return undefined;
  for (const part of Object.values(value)) {
    const fault = unbindable(part, seen);
    if (fault) return fault;
  }
  return undefined;
}
