import type { NodeContext } from "../../../definitions/context.ts";
import { type Arguments, type Computed, compute } from "../../../definitions/kinds/computed.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { ScriptStatement } from "../../../rules/sql/split.ts";
import type { Statement } from "../connections/session.ts";

export interface Bindings {
  names: string[];
  bind(statement: ScriptStatement): Statement;
}

export async function bindingsOf(values: Computed<Arguments> | undefined, context: NodeContext): Promise<Bindings> {
  const given = await compute(values ?? {}, context);
  const { key, start, end } = context.period;
  const all: Arguments = { period: key, period_start: start, period_end: end, ...given };
  const valueNamed = (name: string): unknown => {
    if (all[name] !== undefined) return all[name];
    throw new Refusal("invalid", `The value of :${name} is undefined.`, { fix: "Give null to mean NULL." });
  };
  return { names: Object.keys(given), bind: ({ parts, names }) => ({ parts, values: names.map(valueNamed) }) };
}
