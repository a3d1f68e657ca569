// The words for a value that breaks a rule, whether zod or a JSON Schema found it.
import type { z } from "zod";

const TYPES: Record<string, string> = {
  string: "text",
  int: "a whole number",
  integer: "a whole number",
  boolean: "true or false",
  null: "null",
  array: "a list",
  tuple: "a list",
  object: "an object",
  record: "an object",
};
const FORMATS: Record<string, string> = {
  date: "a date, such as 2027-03-01",
  time: "a time, such as 14:30:00",
  datetime: "a date and time, such as 2027-03-01T14:30:00Z",
  "date-time": "a date and time, such as 2027-03-01T14:30:00Z",
  duration: "an ISO 8601 duration, such as PT90M",
  email: "an email address",
  url: "a URL",
  uri: "a URL",
  uuid: "a UUID",
  ipv4: "an IPv4 address",
  ipv6: "an IPv6 address",
};
const UNITS: Record<string, string> = { string: "character", array: "item" };

export interface BrokenRule {
  path: PropertyKey[];
  /** It follows the field's name: "must be text". */
  rule: string;
  /** What would do, if the value is of the wrong type or is none of the choices. */
  expected?: string[];
}

export function typeInWords(type: string): string {
  return TYPES[type] ?? `a ${type}`;
}

export function mustBe(path: PropertyKey[], choices: string[]): BrokenRule {
  const expected = [...new Set(choices)];
  return { path, rule: `must be ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(expected)}`, expected };
}

export function literal(value: unknown): string {
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

/** `origin` is the value's type. Text and lists are measured by their length. */
export function minimumRule(origin: string, limit: number | bigint, isInclusive = true): string {
  if (!UNITS[origin]) return `must be ${isInclusive ? "at least" : "above"} ${limit}`;
  return limit === 1 ? "is empty" : `must have at least ${limit} ${UNITS[origin]}s`;
}

export function maximumRule(origin: string, limit: number | bigint, isInclusive = true): string {
  if (!isInclusive) return `must be below ${limit}`;
  const unit = UNITS[origin] ? ` ${UNITS[origin]}${limit === 1 ? "" : "s"}` : "";
  return `is over the limit of ${limit}${unit}`;
}

export function formatRule(format: string | undefined, pattern: string | undefined): string {
  if (format && FORMATS[format]) return `must be ${FORMATS[format]}`;
  const isBarePattern = format === undefined || /^(regex|starts_with|ends_with|includes)$/.test(format);
  return isBarePattern ? `must match the pattern ${pattern}` : `is not a valid ${format}`;
}

/** `forms` has the first rule that the value breaks in each form of a union. Those of the value's type say the most. */
export function unionRule(path: PropertyKey[], forms: BrokenRule[]): BrokenRule {
  const near = forms.filter((form) => !form.expected || form.path.length > path.length);
  const [first] = near;
  const choices = (among: BrokenRule[]): string[] => among.flatMap(({ expected }) => expected ?? []);
  if (!first) return mustBe(path, choices(forms));
  if (near.every((form) => form.expected && form.path.join() === first.path.join()))
    return mustBe(first.path, choices(near));
  const clauses = new Set(near.map((form) => inWords({ ...form, path: form.path.slice(path.length) }, "it")));
  return clauses.size === 1 ? first : { path, rule: `fits none of its forms: ${[...clauses].join(", or ")}` };
}

/** `whole` names the value when the path is empty. A schema's own message, which may be any sentence, follows a colon. */
export function inWords({ path, rule }: BrokenRule, whole = ""): string {
  const field = path.map(String).join(".") || whole;
  if (field === "") return rule;
  return `${field}${/^(must|is|has|fits) /.test(rule) ? "" : ":"} ${rule}`;
}

const NO_MESSAGE = "is not valid";

/** Parse with these, so that `brokenRule` can tell a schema's own message from a default one. */
export const FOR_PLAIN_WORDS = { error: (): string => NO_MESSAGE, reportInput: true };

export function brokenRule(issue: z.core.$ZodIssue, above: PropertyKey[] = []): BrokenRule {
  const path = [...above, ...issue.path];
  if (issue.message !== NO_MESSAGE) return { path, rule: issue.message };
  return defaultRule(issue, path);
}

/** The rule in our words, whatever the issue's message is. */
export function defaultRule(issue: z.core.$ZodIssue, path: PropertyKey[]): BrokenRule {
  if (issue.input === undefined && issue.code !== "custom") return { path, rule: "is required" };
  switch (issue.code) {
    case "invalid_type":
      return mustBe(path, [typeInWords(issue.expected)]);
    case "invalid_value":
      return mustBe(path, issue.values.map(literal));
    case "too_small":
      return { path, rule: minimumRule(issue.origin, issue.minimum, issue.inclusive) };
    case "too_big":
      return { path, rule: maximumRule(issue.origin, issue.maximum, issue.inclusive) };
    case "not_multiple_of":
      return { path, rule: `must be a multiple of ${issue.divisor}` };
    case "invalid_format":
      if ("prefix" in issue) return { path, rule: `must start with ${literal(issue.prefix)}` };
      if ("suffix" in issue) return { path, rule: `must end with ${literal(issue.suffix)}` };
      if ("includes" in issue) return { path, rule: `must include ${literal(issue.includes)}` };
      return { path, rule: formatRule(issue.format, issue.pattern) };
    case "unrecognized_keys":
      return { path: [...path, ...issue.keys.slice(0, 1)], rule: "is not a known field" };
    case "invalid_key":
      return { path, rule: "is not a valid key" };
    case "invalid_union": {
      if ("options" in issue && Array.isArray(issue.options)) return mustBe(path, issue.options.map(literal));
      const forms = issue.errors.flatMap(([first]) => (first ? brokenRule(first, path) : []));
      return forms.length > 0 ? unionRule(path, forms) : { path, rule: "must fit exactly one of its forms" };
    }
    default:
      return { path, rule: NO_MESSAGE };
  }
}
