import { z } from "zod";
import { Declaration, optionOf } from "../declare/declaration.ts";
import type { Report } from "./faults.ts";
import { formatRule, maximumRule, minimumRule, mustBe, typeInWords } from "./rule-words.ts";
import { didYouMean } from "./suggest.ts";

const SHOWN_LENGTH = 80;
const NO_SUCH_FORM = "is not of a form that this option takes.";

/** Checks a value whole, reporting each issue. `otherKeys` are options that the caller has taken out. */
export function readWhole<Value>(
  schema: z.ZodType<Value>,
  raw: unknown,
  report: Report,
  otherKeys: string[] = [],
): Value | undefined {
  const plain = schema.safeParse(raw);
  if (plain.success) return plain.data;
  const issues = schema.safeParse(raw, { error: (issue) => complaint(issue, otherKeys) }).error?.issues ?? [];
  for (const issue of issues) reportIssue(issue, [], raw, report);
  return undefined;
}

/** Checks options, and gives back those that are sound, so that one fault does not hide the next. */
export function readOptions<Schema extends z.ZodObject>(
  schema: Schema,
  raw: unknown,
  report: Report,
): Partial<z.output<Schema>> {
  const whole = readWhole(schema as z.ZodType, raw, report);
  const sound =
    whole ??
    Object.fromEntries(
      Object.entries(schema.shape).map(([key, option]) => [key, z.safeParse(option, optionOf(raw, key)).data]),
    );
  return sound as Partial<z.output<Schema>>;
}

function reportIssue(issue: z.core.$ZodIssue, above: PropertyKey[], raw: unknown, report: Report): void {
  const path = [...above, ...issue.path];
  if (issue.code === "invalid_union") {
    // Where only one alternative has the right shape, its issues say the most.
    const near = issue.errors.filter((issues) =>
      issues.every((one) => one.path.length > 0 || one.code === "unrecognized_keys"),
    );
    if (near.length === 1) {
      for (const inner of near.flat()) reportIssue(inner, path, raw, report);
      return;
    }
  }
  // A single value may stand where the schema reads a list.
  const steps: PropertyKey[] = [];
  let value = raw;
  for (const step of path) {
    if (typeof step === "number" && !Array.isArray(value)) continue;
    steps.push(step);
    value = optionOf(value, step);
  }
  const option = z.core.toDotPath(steps);
  if (issue.code === "unrecognized_keys") {
    for (const line of issue.message.split("\n")) report(option === "" ? line : `in ${option}, ${line}`);
  } else if (value === undefined && typeof steps.at(-1) === "number") {
    report(`${option} is undefined. If it is imported, check that the two files do not import each other.`);
  } else if (value === undefined) {
    report(option === "" ? "its options are missing." : `${option} is missing.`);
  } else if (option === "") {
    report(issue.code === "custom" ? issue.message : `its options ${issue.message}`);
  } else {
    report([option, shown(value), issue.message].filter(Boolean).join(" "));
  }
}

function shown(value: unknown): string {
  if (value instanceof Declaration) return `(the ${value.kind} "${value.name}")`;
  if (typeof value === "string") {
    return JSON.stringify(value.length > SHOWN_LENGTH ? `${value.slice(0, SHOWN_LENGTH)}…` : value);
  }
  return value === null || typeof value === "number" || typeof value === "boolean" ? String(value) : "";
}

function complaint(issue: z.core.$ZodRawIssue, otherKeys: string[]): string {
  switch (issue.code) {
    case "unrecognized_keys": {
      const own = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      const known = issue.path?.length ? own : [...own, ...otherKeys];
      const hint = (key: string): string => didYouMean(key, known) || ` The options are ${known.join(", ")}.`;
      return issue.keys.map((key) => `${shown(key)} is not an option.${hint(key)}`).join("\n");
    }
    case "invalid_type":
      return `must be ${typeInWords(issue.expected)}.`;
    case "invalid_value": {
      const hint = typeof issue.input === "string" ? didYouMean(issue.input, issue.values.map(String)) : "";
      return `must be ${issue.values.length > 1 ? "one of " : ""}${issue.values.map(shown).join(", ")}.${hint}`;
    }
    case "too_small":
      return `${minimumRule(issue.origin, issue.minimum, issue.inclusive)}.`;
    case "too_big":
      return `${maximumRule(issue.origin, issue.maximum, issue.inclusive)}.`;
    case "invalid_format":
      return `${formatRule(issue.format, issue.pattern)}.`;
    case "invalid_union": {
      // Each form's issue is worded already.
      const rules = issue.errors.map(([first]) => (first?.path.length === 0 ? first.message : ""));
      if (rules.length === 0 || !rules.every((rule) => rule.startsWith("must be "))) return NO_SUCH_FORM;
      const choices = rules.map((rule) => rule.replace(/^must be |\.( Did you mean.*)?$/g, ""));
      return `${mustBe([], choices).rule}.`;
    }
    case "invalid_key":
      return issue.issues[0]?.message ?? "is not a valid key.";
    default:
      return NO_SUCH_FORM;
  }
}
