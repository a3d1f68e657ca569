import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_MATCHES, Pattern } from "./pattern.ts";

const textOf = (characters) => fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 6 });

test("a name matches as it would in a shell", () => {
  const property = fc.property(textOf("ab.*"), textOf("ab."), (given, name) => {
    fc.pre(given.includes("*") && !/^\.\.?$/.test(name));
    const asRegExp = new RegExp(
      `^${given.startsWith("*") ? "(?!\\.)" : ""}${given.replaceAll(".", "\\.").replaceAll("*", ".*")}$`,
    );
    expect(new Pattern(given, `/in/${given}`).matches(`/in/${name}`)).toBe(asRegExp.test(name));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a star in the declaring file's folder is no wildcard", () => {
  const pattern = new Pattern("in/*.csv", "/a*/in/*.csv");
  expect(["/a*/in/1.csv", "/ab/in/1.csv"].map((path) => pattern.matches(path))).toEqual([true, false]);
});

test("a listing without end is given up", async () => {
  function* list() {
    for (let n = 0; ; n++) yield { name: `${n}`, isFolder: false };
  }
  await expect(new Pattern("*", "/*").find({ list }, new AbortController().signal)).rejects.toThrow(
    `over ${MAX_MATCHES}`,
  );
});
