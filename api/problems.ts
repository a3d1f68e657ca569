import { STATUS_CODES } from "node:http";
import type { z } from "zod";
import { brokenRule, FOR_PLAIN_WORDS, inWords } from "../definitions/options/rule-words.ts";
import { didYouMean } from "../definitions/options/suggest.ts";
import { Refusal, type RefusalKind } from "../rules/refusal.ts";
import type { Problem } from "./contract.ts";

export const STATUS_OF: Record<RefusalKind, number> = {
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  invalid: 422,
  busy: 429,
  unavailable: 503,
};

const HEADERS_OF: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  429: { "retry-after": "1" },
  503: { "retry-after": "2" },
};

/** What every answer but the console's files carries. */
export const API_HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
};

export function problem(
  status: number,
  detail: string,
  { fix, field }: { fix?: string | undefined; field?: string | undefined } = {},
): Response {
  const document: Problem = { type: "about:blank", title: STATUS_CODES[status] ?? "", status, detail, fix, field };
  const headers = { ...API_HEADERS, ...HEADERS_OF[status], "content-type": "application/problem+json" };
  return new Response(JSON.stringify(document), { status, headers });
}

/** `place` is what holds the fields: the body or the query. */
export function parsed<Schema extends z.ZodObject>(schema: Schema, value: unknown, place: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  // Asking for the inputs slows parsing down, so only a faulty value pays for them.
  const issues = schema.safeParse(value, FOR_PLAIN_WORDS).error?.issues ?? [];
  // A misspelt field explains a missing one.
  const issue = (issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]) as z.core.$ZodIssue;
  const field = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    const key = (issue.keys[0] ?? "").slice(0, 100);
    const known = field === "" ? Object.keys(schema.shape) : [];
    throw new Refusal("invalid", `${field || place} has no field "${key}".${didYouMean(key, known)}`, {
      field: field === "" ? key : `${field}.${key}`,
      fix: known.length > 0 ? `Its fields are ${known.join(", ")}.` : "/openapi.json lists the fields.",
    });
  }
  if (issue.code === "too_big" && issue.origin === "array") {
    throw new Refusal("too-large", `${field} has over ${issue.maximum} items.`, { field, fix: "Split the batch." });
  }
  const broken = issue.input === undefined ? { path: issue.path, rule: "is required" } : brokenRule(issue);
  const sentence = inWords(broken, place).replace(/\.?$/, ".");
  throw new Refusal("invalid", sentence, broken.path.length === 0 ? {} : { field: broken.path.join(".") });
}
