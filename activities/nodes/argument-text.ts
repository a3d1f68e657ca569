import type { NodeContext } from "../../definitions/declare/context.ts";
import { type Arguments, type Computed, compute } from "../../definitions/options/computed.ts";
import { toJson } from "./output.ts";

/** A value as a script or a server gets it: a date in ISO 8601, and anything else that is not text as JSON. */
export function textOf(value: unknown, name: string): string {
  if (typeof value === "bigint") return String(value);
  const json = toJson(value, name, { datesAsText: true });
  return typeof json === "string" ? json : JSON.stringify(json);
}

/** The entries of an option such as `env` or `query`, without those that are `undefined`. */
export async function entriesOf(
  option: Computed<Arguments> | undefined,
  context: NodeContext,
): Promise<[string, unknown][]> {
  return Object.entries(await compute(option ?? {}, context)).filter(([, value]) => value !== undefined);
}
