import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { sync } from "../../../../test/support/data-nodes.ts";
import { filesInMemory, memory } from "../../../../test/support/file-extensions.ts";
import { bulkyCsv } from "../../../../test/support/storage-stories.ts";

const storage = memory({ bucket: "gzip" });
const put = (name, bytes) =>
  filesInMemory.set(`memory://gzip/${name}`, { bytes: Buffer.from(bytes), modifiedAt: new Date(0) });
const get = (name) => filesInMemory.get(`memory://gzip/${name}`)?.bytes;

function load(bytes, to, day) {
  put("in", bytes);
  return sync({ from: { csv: "in", storage }, to: { storage, mode: "replace", ...to } }, { day });
}

test("a large file is packed and unpacked unchanged, whatever the source is named", async () => {
  const text = bulkyCsv(3000);
  await load(text, { csv: "large.csv.gz" });
  expect(gunzipSync(get("large.csv.gz")).toString() === text).toBe(true);
  await load(get("large.csv.gz"), { csv: "large.csv" });
  expect(get("large.csv").toString() === text).toBe(true);
});

const whole = gzipSync(bulkyCsv(200));
const flipped = Buffer.from(whole);
flipped[whole.length - 6] ^= 1;

test.each([
  ["is cut in the middle", whole.subarray(0, 90_000)],
  ["lacks its last byte", whole.subarray(0, -1)],
  ["has a wrong checksum", flipped],
  ["has plain rows after it", Buffer.concat([whole, Buffer.from("7,plain\n")])],
  ["has a member after zeros", Buffer.concat([whole, Buffer.alloc(8), gzipSync("7,more\n")])],
])("a gzip that %s loads nothing", async (_title, bytes) => {
  expect((await load(bytes, { csv: "never.csv" })).error.message).toMatch(/gzip\/in: its gzip is cut short or damaged/);
  expect(get("never.csv")).toBeUndefined();
});

test.each([
  ["csv", "id;name\r\n1;Ann", "id;name\r\n1;Ann\r\n2;Bo\r\n", "id;name\r\n2;Bo\r\n1;Al\r\n"],
  ["jsonLines", "", '{"id":"2","name":"Bo"}\n', '{"id":"2","name":"Bo"}\n{"id":"1","name":"Al"}\n'],
])("gzipped %s takes appends and upserts", async (format, before, appended, upserted) => {
  put("log.gz", gzipSync(before));
  await load("id,name\n2,Bo\n", { [format]: "log.gz", mode: "append" });
  expect(gunzipSync(get("log.gz")).toString()).toBe(appended);
  const again = await load("id,name\n2,Bo\n", { [format]: "log.gz", mode: "append" });
  expect(again.error.message).toContain("ifRepeated");
  await load("id,name\n1,Al\n", { [format]: "log.gz", mode: "upsert", key: ["id"] });
  expect(gunzipSync(get("log.gz")).toString()).toBe(upserted);
});

test.each([
  ["plain.csv.gz", "id\n1\n", "named .gz, but is not compressed"],
  ["packed.csv", gzipSync("id\n1\n"), "compressed with gzip"],
])("an append never mixes packed and plain bytes in %s", async (name, bytes, message) => {
  put(name, bytes);
  expect((await load("id\n2\n", { csv: name, mode: "append" })).error.message).toContain(message);
  expect(get(name)).toEqual(Buffer.from(bytes));
});
