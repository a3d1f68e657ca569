import fc from "fast-check";
import { expect, test } from "vitest";
import { fromCopyText, toCopyText } from "./copy-text.ts";

test("rows come back from COPY's text as they went in", () => {
  const cell = fc.option(
    fc.string({ unit: fc.constantFrom("\t", "\n", "\r", "\\", "N", "t", "é", "😀"), maxLength: 4 }),
  );
  const rows = fc.array(fc.array(cell, { minLength: 1, maxLength: 4 }));
  const property = fc.property(rows, (given) => {
    expect(fromCopyText(toCopyText(given))).toEqual(given);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
