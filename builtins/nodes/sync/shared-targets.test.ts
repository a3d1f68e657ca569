import { expect, test } from "vitest";
import { connection, dimension, task } from "../../../index.ts";
import { sync } from "../../../test/support/data-nodes.ts";
import { filesInMemory, memory } from "../../../test/support/file-extensions.ts";
import { faultsOf } from "../../../test/support/node-attempt.ts";

const storage = memory({ bucket: "shared" });
const warehouse = connection("warehouse", { kind: "postgres", urlFrom: "UNSET_URL" });
const per = [dimension("tenant"), dimension("region")];
const from = { rows: () => [{ id: 1 }] };
const partition = { region: "eu", tenant: "a" };
const table = { connection: warehouse, table: "orders", mode: "replace" };
const text = (name) => filesInMemory.get(`memory://shared/${name}`)?.bytes.toString();

function faults(settings) {
  return faultsOf(task("t", { per, nodes: (node) => void node.sync("n", { from, ...settings }) }));
}

test.each([
  [{ to: table }, /slice that it replaces is the same for every tenant/],
  [{ to: { ...table, where: "tenant = :tenant -- and region = :region" } }, /every region.*Use :region/],
  [{ to: { ...table, where: "day = :period" }, values: () => ({}) }, /every tenant/],
  [{ to: { csv: "all.csv", mode: "replace" } }, /Put partition.tenant in its path/],
  [{ to: { ...table, mode: "append" }, dirtyRows: { csv: "bad.csv" } }, /file of dirty rows is the same/],
  [{ to: { ...table, where: "tenant = :tenant and region = :region" } }, /^$/],
  [{ to: { ...table, where: "shop = :shop" }, values: () => ({ shop: 1 }) }, /^$/],
  [{ to: { ...table, mode: "upsert", key: ["region", "id"] } }, /key of its upsert is the same for every tenant/],
  [{ to: { ...table, mode: "upsert", key: ["Region", "tenant_id", "id"] } }, /^$/],
  [{ to: { csv: "all.csv", mode: "upsert", key: ["id"], keyIsGlobal: true } }, /^$/],
  [{ to: { csv: "all.csv", mode: "append" } }, /^$/],
])("check refuses a replace that partitions share (%#)", (settings, fault) => {
  expect(faults(settings)).toMatch(fault);
});

test.each([
  [{ csv: ({ period }) => `${period.key}.csv`, storage, mode: "replace" }, "region"],
  [{ csv: ({ partition }) => `${partition.region}.csv`, storage, mode: "replace" }, "tenant"],
  [{ ...table, table: ({ partition }) => partition.tenant, where: "day = :period" }, "region"],
  [{ ...table, where: "region = :region and shop = :shop" }, "tenant"],
])("a function that ignores a member fails the node (%#)", async (to, lacking) => {
  const { error } = await sync({ from, to, values: () => ({ shop: 1, region: "eu" }) }, { partition });
  expect(error.message).toContain(`is the same for every ${lacking}`);
});

test.each([
  [({ partition }) => `${Object.values(partition).join("-")}.csv`, "eu-a.csv"],
  [({ runId }) => `${runId}.csv`, "run-1.csv"],
])("a path that differs between partitions is written (%#)", async (csv, name) => {
  await sync({ from, to: { csv, storage, mode: "replace" } }, { partition });
  expect(text(name)).toBe("id\n1\n");
});

test.each(["*", "..", "a/../b", "b/"])("the member %s cannot reach other files through a path", async (tenant) => {
  const settings = { from: { csv: ({ partition }) => `in/${partition.tenant}/x.csv`, storage } };
  const { error } = await sync({ ...settings, to: { write() {} } }, { partition: { tenant } });
  expect(error.message).toContain("could name others' files");
});

test("each occurrence of a queue appends once, though they share a period", async () => {
  const append = (id, job) =>
    sync({ from: { rows: () => [{ id }] }, to: { csv: "log.csv", storage, mode: "append", ifRepeated: "skip" } }, job);
  for (const id of [1, 2, 1]) await append(id, { occurrenceId: `shop/order/2027-03-01T09:00/${id}` });
  expect(text("log.csv")).toBe("id\n1\n2\n");
  expect((await append(3, { aside: true })).error.message).toContain("would skip its append after this one");
});
