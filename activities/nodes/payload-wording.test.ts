import { expect, test } from "vitest";
import { z } from "zod";
import { checkAgainst } from "../../definitions/options/json-schema.ts";
import { fitted } from "./failure.ts";

const source = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("file"), path: z.string() }),
  z.object({ kind: z.literal("table"), rows: z.union([z.int().min(1), z.literal("all")]) }),
]);
const either = z.union([z.object({ id: z.number() }), z.object({ name: z.string() })]);

test.each([
  [z.iso.date(), "1/3/2027", "payload must be a date, such as 2027-03-01"],
  [z.email(), "ann", "payload must be an email address"],
  [z.number().min(1), 0, "payload must be at least 1"],
  [z.number().lt(1), 1, "payload must be below 1"],
  [z.array(z.string()).max(1), ["a", "b"], "payload is over the limit of 1 item"],
  [z.enum(["eu", "us"]), 1, 'payload must be "eu" or "us"'],
  [z.string().nullable().and(z.string().min(1)), "", "payload is empty"],
  [z.union([z.string(), z.boolean()]), 1, "payload must be text or true or false"],
  [z.strictObject({}), { a: 1 }, "payload.a is not a known field"],
  [source, { kind: "ftp" }, 'payload.kind must be "file" or "table"'],
  [source, { kind: "file" }, "payload.path is required"],
  [source, { kind: "table", rows: 0 }, "payload.rows must be at least 1"],
  [z.array(source), [{ kind: "file", path: 1 }], "payload.0.path must be text"],
  [either, { id: "7" }, "payload fits none of its forms: id must be a number, or name is required"],
])("the API and a worker refuse a payload in the same words: %#", async (schema, value, words) => {
  expect(() => checkAgainst(z.toJSONSchema(schema, { io: "input" }), value, "payload")).toThrow(`${words}.`);
  await expect(fitted(schema, value, "payload")).rejects.toThrow(words);
});

test("a schema's own message is kept", async () => {
  await expect(fitted(z.number().min(1, "Order something"), 0, "count")).rejects.toThrow("count: Order something");
});
