import { expect, test } from "vitest";
import { z } from "zod";
import { compile } from "../../definitions/compile/compile.ts";
import { task } from "../../index.ts";
import { formOf, withJson } from "./schema-form.ts";

function formFor(params) {
  const { manifest } = compile([task("export", { params, run: () => null })], { config: { project: "shop" } });
  const { fields, read } = formOf(manifest.tasks[0].params, "params");
  const fill = (byLabel) => read(Object.fromEntries(fields.map(({ name, label }) => [name, byLabel[label]])));
  return { fields, fill };
}

const params = z.object({
  account: z.string().describe("As on the invoice."),
  region: z.enum(["eu", "us"]).default("eu"),
  since: z.iso.date().optional(),
  limit: z.number().default(100),
  draft: z.boolean().default(true),
  ids: z.array(z.int()),
  manager: z.string().nullable(),
  mail: z.object({ to: z.string(), copies: z.int().optional() }).optional(),
  range: z.object({ low: z.int(), high: z.int().optional() }).default({ low: 1, high: 9 }),
});

test("each property gets the field that suits it", () => {
  const { fields } = formFor(params);
  expect(Object.fromEntries(fields.map(({ label, kind = "text" }) => [label, kind]))).toEqual({
    ...{ account: "text", region: "select", since: "date", limit: "text", draft: "select", ids: "lines" },
    ...{ manager: "text", "mail.to": "text", "mail.copies": "text", range: "lines" },
  });
  expect(fields.filter(({ required }) => required)).toMatchObject([{ label: "account", hint: "As on the invoice." }]);
});

test("what is typed gets its declared type, and what is left empty keeps its default", () => {
  const { fill } = formFor(params);
  expect(fill({ account: "007" })).toEqual({ account: "007", ids: [], manager: null });
  const typed = { account: "true", region: '"us"', limit: "0", draft: "false", ids: "3\r\n\n 4", "mail.to": "ann" };
  expect(params.parse(fill(typed))).toEqual({
    ...{ account: "true", region: "us", limit: 0, draft: false, ids: [3, 4], manager: null },
    ...{ mail: { to: "ann" }, range: { low: 1, high: 9 } },
  });
});

test.each(["1,5", "1 000", "0x10", "ten", "9007199254740993", "1e999"])("the number %s is refused", (limit) => {
  expect(() => formFor(params).fill({ limit })).toThrow(/^limit (must be a number|is too large)/);
});

test("JSON says what a form cannot", () => {
  expect(formOf({ type: "array" }, "payload")).toBeUndefined();
  expect(withJson({ a: 1, b: "x" }, "Parameters", '{ "b": "" }')).toEqual({ a: 1, b: "" });
  expect(withJson(undefined, "The payload", "null")).toBeNull();
});
