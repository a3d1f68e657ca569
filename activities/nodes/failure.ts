import { inspect } from "node:util";
import type { z } from "zod";
import { Refusal } from "../../rules/refusal.ts";

const MOST_CAUSES = 5;

/** What was thrown and what caused it, outermost first. */
function chainOf(thrown: unknown): unknown[] {
  const chain = [thrown];
  for (let link = thrown; link instanceof Error && link.cause !== undefined && chain.length <= MOST_CAUSES; ) {
    link = link.cause;
    chain.push(link);
  }
  return chain;
}

function wordsOf(thrown: unknown): string {
  if (thrown instanceof Refusal && thrown.fix) return `${thrown.message} ${thrown.fix}`;
  if (thrown instanceof AggregateError && !thrown.message) return wordsOf(thrown.errors[0]);
  if (thrown instanceof Error) return String(thrown.message || thrown.name);
  return typeof thrown === "string" ? thrown : inspect(thrown);
}

export function messageOf(thrown: unknown): string {
  return chainOf(thrown)
    .map(wordsOf)
    .reduce((message, cause) => (message.includes(cause) ? message : `${message}: ${cause}`));
}

export function stackOf(thrown: unknown): string {
  return chainOf(thrown)
    .map((link) => (link instanceof Error && !(link instanceof Refusal) && link.stack) || wordsOf(link))
    .join("\nCaused by: ");
}

/** What the schema makes of the value, or a refusal that names each path from `root` that does not fit. */
export async function fitted<Value>(schema: z.ZodType<Value>, value: unknown, root: string): Promise<Value> {
  const result = await schema.safeParseAsync(value);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 10)
    .map(({ path, message }) => `${[root, ...path.map(String)].join(".")}: ${message}`);
  throw new Refusal("invalid", faults.join("; "));
}

/** A refusal has no stack of its own to log before the cause's. */
export function partFailed(message: string, cause: unknown): Error {
  return Object.assign(new Refusal("invalid", message), { cause });
}
