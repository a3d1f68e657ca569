import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { sync } from "../../../../test/support/data-nodes.ts";

async function folder() {
  const path = await mkdtemp(join(tmpdir(), "code-ends-"));
  onTestFinished(() => rm(path, { recursive: true }));
  return path;
}

test("rows come singly or in arrays, and are written in batches with keys of their own", async () => {
  const calls = [];
  const { output } = await sync({
    from: {
      async *rows({ period }) {
        const reused = { id: 0, day: period.key };
        for (reused.id = 1; reused.id < 3; reused.id++) yield reused;
        yield [{ id: 2n ** 63n, day: new Date(0) }];
      },
    },
    to: { write: (rows, { idempotencyKey }) => calls.push({ rows, idempotencyKey }), batchSize: 2 },
  });
  expect(output).toEqual({ read: 3, written: 3, filtered: 0, dirty: 0 });
  expect(calls.map(({ rows }) => rows)).toEqual([
    [
      { id: 1, day: "2027-03-01" },
      { id: 2, day: "2027-03-01" },
    ],
    [{ id: 2n ** 63n, day: new Date(0) }],
  ]);
  expect(calls[0].idempotencyKey).not.toBe(calls[1].idempotencyKey);
});

test("nothing is written if the source fails late, and a generator that is left is closed", async () => {
  let isClosed = false;
  const written = [];
  const to = { write: (rows) => written.push(rows) };
  function* failing() {
    for (let id = 0; id < 2500; id++) yield { id };
    throw new Error("The API went away.");
  }
  function* endless() {
    try {
      for (;;) yield { id: "x" };
    } finally {
      isClosed = true;
    }
  }
  expect((await sync({ from: { rows: failing }, to })).error?.message).toContain("went away");
  const steps = (rows) => rows.schema(z.object({ id: z.int() }));
  expect((await sync({ from: { rows: endless }, steps, to })).error?.message).toContain("are dirty");
  expect({ written, isClosed }).toEqual({ written: [], isClosed: true });
});

test.each([
  [() => undefined, "gave no rows"],
  [() => [[[1, 2]]], "Row 1 of from.rows is not an object"],
  [() => [{ id: 1 }, null], "Row 2 of from.rows is not an object"],
  [() => [{ id: Promise.resolve(1) }], "is a promise"],
])("%s is refused", async (rows, message) => {
  expect((await sync({ from: { rows }, to: { write() {} } })).error?.message).toContain(message);
});

test("write gets JSON's long numbers as text, and a failure says how far it came", async () => {
  const jsonLines = join(await folder(), "in.jsonl");
  await writeFile(jsonLines, '{"id":9007199254740993,"price":1.50}\n{"id":2}\n');
  const got = [];
  const write = (rows) => (got.length > 0 ? Promise.reject(new Error("refused")) : got.push(...rows));
  const { error, services } = await sync({ from: { jsonLines }, to: { write, batchSize: 1 } });
  expect(got).toEqual([{ id: "9007199254740993", price: 1.5 }]);
  expect(error?.message).toContain("refused");
  expect(services.logs.map(({ message }) => message).join()).toContain("had taken 1 of 2 rows");
});

test.each([{ mode: "append" }, { mode: "upsert", key: ["id"] }])(
  "a file keeps a cursor's mark: $mode",
  async (mode) => {
    const csv = join(await folder(), "out.csv");
    const source = [{ id: 1, at: "2027-01-01T10:00:00Z" }];
    const asked = [];
    const rows = ({ since }) => asked.push(since) && source;
    const load = async () => (await sync({ from: { rows, cursor: "at" }, to: { csv, ...mode } })).output;
    await load();
    source.push({ id: 2, at: "2027-01-01T09:30:00Z" });
    expect(await load()).toMatchObject({ read: 1, mark: "2027-01-01T10:00:00Z" });
    expect(await load()).toMatchObject({ read: 0 });
    expect((await readFile(csv, "utf8")).match(/^\d/gm)).toEqual(["1", "2"]);
    await rm(csv);
    expect(await load()).toMatchObject({ read: 2 });
    expect(asked).toEqual([undefined, "2027-01-01T09:00:00Z", "2027-01-01T09:00:00Z", undefined]);
  },
);

test("a mark that was saved for an append counts only if the append was committed", async () => {
  const path = await folder();
  const csv = join(path, "out.csv");
  const load = async (...ids) =>
    (await sync({ from: { rows: () => ids.map((id) => ({ id })), cursor: "id" }, to: { csv, mode: "append" } })).output;
  await load(1);
  const markFile = join(
    path,
    (await readdir(path)).find((name) => name.includes("cursor")),
  );
  const [oldRows, oldMark] = [await readFile(csv), JSON.parse(await readFile(markFile, "utf8"))];
  await load(1, 2);
  const { attemptsId } = JSON.parse(await readFile(join(path, ".out.csv.appends.json"), "utf8")).at(-1);
  const cutOff = JSON.stringify({
    ...oldMark,
    pending: { ...JSON.parse(await readFile(markFile, "utf8")), attemptsId },
  });
  await writeFile(markFile, cutOff);
  expect(await load(1, 2)).toMatchObject({ read: 0 });
  await writeFile(markFile, cutOff);
  await writeFile(csv, oldRows);
  expect(await load(1, 2)).toMatchObject({ read: 1 });
});

test("a cursor refuses rows that are picked by period, and warns of a source that has started again", async () => {
  const to = { csv: join(await folder(), "out.csv"), mode: "upsert", key: ["id"] };
  const load = (rows) => sync({ from: { rows, cursor: "id" }, to });
  expect((await load(({ period }) => [{ id: 1, day: period.key }])).error?.message).toContain(
    "uses period and not since",
  );
  const warnings = async (rows) => (await load(rows)).services.logs.filter(({ level }) => level === "warn");
  expect(await warnings(({ period, since }) => [{ id: 50_000, note: `${since} to ${period.key}` }])).toEqual([]);
  expect(await warnings(() => [{ id: 50_000, note: "" }])).toEqual([]);
  expect(await warnings(() => [{ id: 1 }])).toMatchObject([
    { message: expect.stringContaining("near the mark, 50000") },
  ]);
});

test("an empty file named .gz is cut short, and not a file without rows", async () => {
  const jsonLines = join(await folder(), "part.jsonl.gz");
  await writeFile(jsonLines, "");
  expect((await sync({ from: { jsonLines }, to: { write() {} } })).error?.message).toContain("cut short");
});
