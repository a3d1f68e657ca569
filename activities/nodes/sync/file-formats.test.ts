import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { csvFormat } from "./file-formats.ts";

test("another parser reads back each CSV cell, and for a spreadsheet none begins a formula", () => {
  const text = fc.string({ unit: fc.constantFrom(...'a .:-+=@,;|\t\n"'), maxLength: 5 });
  const separators = fc.constantFrom(",", ";", "\t", "|", ":", " ");
  const property = fc.property(text, text, separators, fc.boolean(), (a, b, separator, forSpreadsheet) => {
    const format = csvFormat({ separator, columns: ["a", "b"], forSpreadsheet }, () => undefined);
    const expected = [a, b].map((cell) => (forSpreadsheet && /^\s*[-+=@]|^\t/.test(cell) ? `'${cell}` : cell));
    expect(parse(format.line({ a, b }), { delimiter: separator })).toEqual([expected]);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
