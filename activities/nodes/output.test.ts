import fc from "fast-check";
import { expect, test } from "vitest";
import { OUTPUT_BYTES, toJson } from "./output.ts";

test("JSON comes through unchanged", () => {
  fc.assert(
    fc.property(fc.json(), (text) => JSON.stringify(toJson(JSON.parse(text), "output")) === text),
    { seed: 4 },
  );
});

test("a shared object is not a loop, and __proto__ is a key like any other", () => {
  const shared = JSON.parse('{"__proto__":{"a":1}}');
  expect(JSON.stringify(toJson([shared, shared], "output"))).toBe(JSON.stringify([shared, shared]));
});

const loop = { list: [] };
loop.list.push(loop);

test.each([
  [{ n: 1n }, "output.n is a bigint"],
  [[Number.NaN], "output[0] is NaN"],
  [new Array(1), "output[0] is undefined"],
  [{ "a b": new Map() }, 'output["a b"] is an instance of Map'],
  [{ rows: [Promise.resolve()] }, "output.rows[0] is an instance of Promise"],
  [Buffer.of(1), "output is an instance of Buffer"],
  [{ text: "a\0" }, "output.text holds a NUL"],
  [["\ud800"], "output[0] holds a NUL or half"],
  [loop, "output.list[0] refers back"],
  [JSON.parse("[".repeat(101) + "]".repeat(101)), "nested more than 100 deep"],
])("refuses what is not JSON (%#)", (value, words) => {
  expect(() => toJson(value, "output")).toThrow(words);
});

test("the limit is on the bytes of the JSON text", () => {
  const ofBytes = (bytes) => ({ a: [1, "é".padEnd(bytes - '{"a":[1,""]}'.length - 1)] });
  expect(Buffer.byteLength(JSON.stringify(toJson(ofBytes(OUTPUT_BYTES), "output")))).toBe(OUTPUT_BYTES);
  expect(() => toJson(ofBytes(OUTPUT_BYTES + 1), "output")).toThrow("output is larger than 16 MiB.");
});
