import { inspect } from "node:util";
import type { z } from "zod";
import { brokenRule, FOR_PLAIN_WORDS, inWords } from "../../definitions/options/rule-words.ts";
import type { RetryAdvice } from "../../rules/nodes/attempt.ts";
import { Refusal } from "../../rules/refusal.ts";
import { NodeFailure } from "./node-failure.ts";

const MAX_CAUSES = 5;

/** What was thrown and what caused it, outermost first. */
function chainOf(thrown: unknown): unknown[] {
  const chain = [thrown];
  for (let link = thrown; link instanceof Error && link.cause !== undefined && chain.length <= MAX_CAUSES; ) {
    link = link.cause;
    chain.push(link);
  }
  return chain;
}

function wordsOf(thrown: unknown): string {
  if (thrown instanceof Refusal && thrown.fix) return `${thrown.message} ${thrown.fix}`;
  if (thrown instanceof AggregateError && !thrown.message) return wordsOf(thrown.errors[0]);
  if (thrown instanceof Error) return String(thrown.message || thrown.name);
  return typeof thrown === "string" ? thrown : inspect(thrown, { breakLength: Infinity, compact: true });
}

/** What was thrown, in one message with its causes, and with a refusal's fix. */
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

/** The outermost advice among the causes, since a loop wraps the failure of its item. */
export function retryAdviceOf(thrown: unknown): RetryAdvice | undefined {
  return chainOf(thrown).find((link): link is NodeFailure => link instanceof NodeFailure && link.retry !== undefined)
    ?.retry;
}

/** What the schema makes of the value, or a refusal that names each path from `root` that does not fit. */
export async function fitted<Value>(schema: z.ZodType<Value>, value: unknown, root: string): Promise<Value> {
  const result = await schema.safeParseAsync(value, FOR_PLAIN_WORDS);
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 10).map((issue) => inWords(brokenRule(issue, [root])));
  throw new Refusal("invalid", faults.join("; "));
}

/** A refusal has no stack of its own to log before the cause's. */
export function partFailed(message: string, cause: unknown): Error {
  return Object.assign(new Refusal("invalid", message), { cause });
}
