import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatConformance } from "../../../testing.ts";
import { csv } from "./format.ts";

for (const { name, run } of formatConformance({ format: csv() })) test(name, run);

test("another parser reads back each cell, and for a spreadsheet none begins a formula", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a .:-+=@,;|\t\n"'), maxLength: 5 });
  const separators = fc.constantFrom(",", ";", "\t", "|", ":", " ");
  const property = fc.asyncProperty(text, text, separators, fc.boolean(), async (a, b, separator, forSpreadsheet) => {
    const pieces = [];
    const output = { write: async (piece) => void pieces.push(piece) };
    const context = { columns: [{ name: "a" }, { name: "b" }], textOf: String, warn() {} };
    const writer = await (await csv({ separator, forSpreadsheet }).load()).write(output, context);
    writer.add({ a, b });
    await writer.end();
    const expected = [a, b].map((cell) => (forSpreadsheet && /^\s*[-+=@]|^\t/.test(cell) ? `'${cell}` : cell));
    expect(parse(pieces.join(""), { delimiter: separator, bom: true })).toEqual([["a", "b"], expected]);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
