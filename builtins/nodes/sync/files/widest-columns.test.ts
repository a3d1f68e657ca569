import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sync } from "../../../../test/support/data-nodes.ts";

test("a pattern's decimals get a type that holds those of every file", async () => {
  const folder = await mkdtemp(join(tmpdir(), "widest-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const [name, price, type] of [
    ["in-1", "123456.5", "decimal(7, 1)"],
    ["in-2", "1.255", "decimal(4, 3)"],
  ]) {
    const to = { parquet: join(folder, `${name}.parquet`), types: { price: type }, mode: "replace" };
    await sync({ from: { rows: () => [{ price }] }, to });
  }
  const parquet = join(folder, "out.parquet");
  await sync({ from: { parquet: join(folder, "in-*.parquet") }, to: { parquet, mode: "replace" } });
  const rows = [];
  await sync({ from: { parquet }, to: { write: (batch) => rows.push(...batch) } });
  expect(rows).toEqual([{ price: "123456.500" }, { price: "1.255" }]);
});
