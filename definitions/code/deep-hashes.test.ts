import fc from "fast-check";
import { expect, test } from "vitest";
import { changesReaching, codeReachedBy } from "../../rules/deploy/code.ts";
import { deepHashes } from "./deep-hashes.ts";

const SIZE = 8;
const piecesOf = (links, edited) =>
  links.map((uses, index) => ({ name: `${index}`, hash: index === edited ? "new" : "old", uses: uses.map(String) }));
const using = (name) => ({ code: { uses: [name] } });

test("a piece's hash changes if it reaches the edited one, and only then, in any order and through any loop", () => {
  const place = fc.nat(SIZE - 1);
  const graphs = fc.array(fc.uniqueArray(place, { maxLength: 2 }), { minLength: SIZE, maxLength: SIZE });
  fc.assert(
    fc.property(graphs, place, (links, edited) => {
      const pieces = piecesOf(links);
      const [before, after] = [deepHashes(pieces), deepHashes(piecesOf(links, edited).reverse())];
      const causesOf = changesReaching([`${edited}`], pieces);
      for (const { name } of pieces) {
        const reaches = codeReachedBy([using(name)], pieces).includes(pieces[edited]);
        expect(before.get(name) !== after.get(name)).toBe(reaches);
        expect(causesOf(using(name)).length > 0).toBe(reaches);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a chain of 20,000 helpers needs no deep stack", () => {
  const links = Array.from({ length: 20_000 }, (_, index) => (index < 19_999 ? [index + 1] : []));
  expect(deepHashes(piecesOf(links)).size).toBe(20_000);
});
