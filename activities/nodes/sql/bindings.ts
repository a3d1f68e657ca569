import { type Arguments, type Computed, compute } from "../../../definitions/kinds/computed.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { periodValue } from "../../../rules/sql/period-values.ts";
import type { Dialect, ScriptStatement } from "../../../rules/sql/split.ts";
import type { Statement } from "../connections/session.ts";
import type { NodeCall } from "../runner.ts";

export interface Bindings {
  names: string[];
  bind(statement: ScriptStatement, dialect: Dialect): Statement;
}

export async function bindingsOf(
  values: Computed<Arguments> | undefined,
  { context, job }: NodeCall<unknown>,
): Promise<Bindings> {
  const given = await compute(values ?? {}, context);
  function valueNamed(name: string, dialect: Dialect): unknown {
    if (!Object.hasOwn(given, name)) return periodValue(name, job.period, job.timeZone, dialect);
    if (given[name] !== undefined) return given[name];
    throw new Refusal("invalid", `The value of :${name} is undefined.`, { fix: "Give null to mean NULL." });
  }
  return {
    names: Object.keys(given),
    bind: ({ parts, names }, dialect) => ({ parts, values: names.map((name) => valueNamed(name, dialect)) }),
  };
}
