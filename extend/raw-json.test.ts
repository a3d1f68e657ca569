import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, stringifyJson } from "./raw-json.ts";

const number = fc
  .stringMatching(/^(0|-?[1-9]\d{0,20}|-0\.\d{0,8}[1-9])(\.0{0,8}\d{1,20})?([eE][-+]?\d{1,3})?$/)
  .filter((text) => !/\..*\./.test(text));
const text = fc.oneof(number, fc.string()).map((each) => JSON.stringify(each));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(number, text, fc.constantFrom("null", "true")),
    fc.array(tie("json"), { maxLength: 3 }).map((items) => `[\0${items.join(",\0")}]`),
    fc.tuple(tie("json"), tie("json")).map(([a, b]) => `{"a":\0${a},"__proto__":\0${b}}`),
  ),
}));

test("JSON is written back with each number spelled as it was read", () => {
  fc.assert(
    fc.property(json, fc.constantFrom("", " ", "\t "), (written, space) => {
      expect(stringifyJson(parseJson(written.replaceAll("\0", space), "spelling"))).toBe(written.replaceAll("\0", ""));
    }),
    { seed: 3, numRuns: 2000 },
  );
});

test("values that JSON lacks become text, in a flat row as in a nested one", () => {
  const row = { big: 2n ** 64n, bytes: Buffer.from([255]), none: Number.NaN };
  const written = '{"big":18446744073709551616,"bytes":"\\\\xff","none":"NaN"}';
  expect([stringifyJson(row), stringifyJson({ row })]).toEqual([written, `{"row":${written}}`]);
  expect(stringifyJson({ none: Number.POSITIVE_INFINITY })).toBe('{"none":"Infinity"}');
});
