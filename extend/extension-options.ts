import type { z } from "zod";
import { brokenRule, FOR_PLAIN_WORDS, inWords } from "../definitions/options/rule-words.ts";
import { Refusal } from "../rules/refusal.ts";
import { strictOptions } from "./kind-options.ts";

/** The argument that takes an extension's options. It may be left out if every option may. */
export type OptionsArgument<Input> = Record<never, never> extends Input ? [options?: Input] : [options: Input];

/** Throws every fault at once. `subject` is how the message names the extension. */
export function parseOptions<Options>(subject: string, schema: z.ZodType<Options>, given: unknown): Options {
  const result = strictOptions(subject, schema, []).safeParse(given ?? {}, FOR_PLAIN_WORDS);
  if (result.success) return result.data;
  const faults = result.error.issues.map((issue) => inWords(brokenRule(issue)));
  throw new Refusal("invalid", `${subject}: ${faults.join("; ").replace(/\.$/, "")}.`, { fix: "Correct its options." });
}
