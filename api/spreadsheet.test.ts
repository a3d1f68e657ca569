import { expect, test } from "vitest";
import { spreadsheet } from "./spreadsheet.ts";

const exported = (count) =>
  spreadsheet("rows", ["n"], async ({ limit, cursor = "0" }) => {
    const [from, to] = [Number(cursor), Math.min(Number(cursor) + limit, count)];
    return { items: Array.from({ length: to - from }, (_, n) => ({ n: from + n })), next: to < count ? `${to}` : null };
  });

test.each([0, 4001, 100_000])("an export of %i rows has one header, and each row once", async (count) => {
  const text = Buffer.from(await (await exported(count)).arrayBuffer()).toString();
  expect(text).toBe(`\uFEFFn\r\n${Array.from({ length: count }, (_, n) => `${n}\r\n`).join("")}`);
});

test("a longer export is refused", async () => {
  await expect(exported(100_001)).rejects.toThrow("at most 100000 rows");
});
