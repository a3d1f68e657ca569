import { expect, test } from "vitest";
import { digest } from "./digest.ts";

test("a digest stays what stored versions and receipts were made with, whatever the order of keys", () => {
  const [a, b] = [{ 'é"': "\n", z: undefined }, [1.5, -0, null, undefined, true, "", []]];
  expect(digest({ b, a, 10: {}, 9: Number.NaN })).toBe("d95dcc33b644e3b43e57");
  expect(digest({ 9: null, 10: {}, a, b })).toBe("d95dcc33b644e3b43e57");
});
