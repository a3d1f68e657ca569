import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { fileArrived } from "../../../../index.ts";
import { sync } from "../../../../test/support/data-nodes.ts";
import { blocks, filesInMemory, memory } from "../../../../test/support/file-extensions.ts";
import { formatConformance, storageConformance } from "../../../../testing.ts";
import { csv } from "../../../formats/csv/format.ts";
import { jsonLines } from "../../../formats/json-lines/format.ts";
import { sourceOfFile } from "./declare.ts";

const storage = memory({ bucket: "lake" });
const put = (name, text) =>
  filesInMemory.set(`memory://lake/${name}`, { bytes: Buffer.from(text), modifiedAt: new Date(0) });
const get = (name) => filesInMemory.get(`memory://lake/${name}`)?.bytes.toString();
const on = { storage, folder: "scratch" };

describe.each([
  ["a storage in memory", storageConformance(on)],
  ["a format of blocks", formatConformance({ format: blocks(), keeps: [1n, new Date(5), Buffer.of(1)] })],
  ["blocks in memory", formatConformance({ format: blocks(), on })],
  ["CSV in memory", formatConformance({ format: csv(), on })],
])("%s", (_title, cases) => {
  for (const { name, run } of cases) test(name, run);
});

test("the suites fail a storage that shows its drafts, and a format that drops NULLs", async () => {
  const eager = {
    async connect(context) {
      const session = await storage.connect(context);
      const create = async (path) => {
        const draft = await session.create(path);
        return { ...draft, write: (bytes) => draft.write(bytes).then(draft.commit) };
      };
      return { ...session, create };
    },
  };
  await expect(
    storageConformance({ ...on, storage: eager })
      .find(({ name }) => name.includes("draft"))
      .run(),
  ).rejects.toThrow();
  await expect(formatConformance({ format: csv({ nulls: ["NULL"] }) })[0].run()).rejects.toThrow("NULL");
});

describe.each([
  ["CSV", [",", ";", "\t", "|"].map((separator) => csv({ separator, emptyRows: true })), csv({ emptyRows: true })],
  ["CSV without options", [csv()], csv()],
  ["JSON Lines", [jsonLines()], jsonLines()],
  ["blocks", [blocks({ rowsEach: 2 })], blocks()],
])("whatever is written as %s", (title, writers, reader) => {
  const words = [
    "a",
    "b",
    "1",
    "2027",
    "2027-03-01",
    "Sales for May",
    "sep=",
    "#",
    "<html",
    "{",
    "\uFEFF",
    ..." ,;\t|\n\r\"'\\:",
  ];
  const text = fc.string({ unit: fc.constantFrom(...words), maxLength: 3 });
  const name = text.filter((each) => each !== "" && each === each.trim());
  const table = fc.uniqueArray(name, { minLength: 1, maxLength: 4 }).chain((names) => {
    const row = fc.record(Object.fromEntries(names.map((each) => [each, fc.option(text, { freq: 3 })])), {
      noNullPrototype: true,
    });
    return fc.array(row, { minLength: 1, maxLength: 5 });
  });

  test("reads back the same, unless a row was refused", async () => {
    const property = fc.asyncProperty(table, fc.constantFrom(...writers), async (rows, format) => {
      filesInMemory.clear();
      put("in", rows.map((row) => JSON.stringify(row)).join("\n"));
      const written = await sync({
        from: { jsonLines: "in", storage },
        to: { file: "kept", format, storage, mode: "replace" },
      });
      if (title === "CSV without options" && rows.some((row) => Object.values(row).every((cell) => cell === null))) {
        return void expect(written.error.message).toContain("Set emptyRows");
      }
      const read = await sync({
        from: { file: "kept", format: reader, storage },
        to: { jsonLines: "out", storage, mode: "replace" },
      });
      expect(written.error ?? read.error).toBeUndefined();
      expect(get("out")).toBe(`${get("in")}\n`);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

test("a typed format's decimals are not read as people spell numbers", async () => {
  const reader = {
    columns: [{ name: "n", kind: "decimal" }],
    batches: [{ items: [{ line: 1, row: { n: "1.000" } }], bytes: 1 }],
  };
  const format = { name: "typed", extensions: [], load: async () => ({ read: async () => reader }) };
  put("typed", "x");
  await sync({
    from: { file: "typed", format, storage, decimalMark: "," },
    steps: (rows) => rows.schema(z.object({ n: z.int() })),
    to: { jsonLines: "out", storage, mode: "replace" },
  });
  expect(get("out")).toBe('{"n":1}\n');
});

test("a storage without locks takes no append", async () => {
  put("a.csv", "id\n1\n");
  const to = { csv: "a.csv", storage: memory({ bucket: "lake", hasLocks: false }), mode: "append" };
  expect((await sync({ from: { csv: "a.csv", storage }, to })).error.message).toContain("has no locks");
});

test("fileArrived looks on a storage", async () => {
  const check = fileArrived({ path: () => "landed.csv", marker: (path) => `${path}.done`, storage });
  put("landed.csv", "id\n");
  expect(await check({})).toBeUndefined();
  put("landed.csv.done", "");
  expect(await check({})).toEqual({
    path: "memory://lake/landed.csv",
    bytes: 3,
    modifiedAt: "1970-01-01T00:00:00.000Z",
  });
});

test("options are checked where they are written, and are part of the version", () => {
  expect(() => blocks({ rowsEach: 0 })).toThrow('format "blocks": rowsEach');
  expect(sourceOfFile({ file: "a.blk", format: blocks(), storage }, {})).toBe(
    'file: "a.blk"\nformat: blocks\n  rowsEach: 1000\nstorage: memory\n  bucket: "lake"\n  hasLocks: true',
  );
});

const altered = (change) => ({
  ...storage,
  async connect(context) {
    const session = await storage.connect(context);
    return { ...session, ...change(session) };
  },
});

describe("a storage whose reads end early", () => {
  const cut = altered((session) => ({
    createCopy: undefined,
    async open(path) {
      const file = await session.open(path);
      async function* stream() {
        yield await file.read(0, 5);
      }
      return file && { ...file, stream, read: (offset, length) => file.read(offset, Math.min(length, 5)) };
    },
  }));

  test.each([
    ["a source", { csv: "new.csv", storage: cut }, { storage, mode: "replace" }],
    ["an append", { csv: "new.csv", storage }, { storage: cut, mode: "append" }],
    ["an upsert", { csv: "new.csv", storage }, { storage: cut, mode: "upsert", key: ["id"] }],
  ])("fails %s, and the target keeps its rows", async (_title, from, to) => {
    put("new.csv", "id\n4\n5\n6\n");
    put("old.csv", "id\n1\n2\n3\n");
    const { error } = await sync({ from, to: { csv: "old.csv", ...to } });
    expect(error?.message).toContain("gave only 5 of 9 bytes");
    expect(get("old.csv")).toBe("id\n1\n2\n3\n");
  });
});

test("the suite fails a storage whose files always seem new", async () => {
  const restless = altered((session) => ({
    stat: async (path) => ({ ...(await session.stat(path)), modifiedAt: new Date() }),
  }));
  const check = storageConformance({ ...on, storage: restless }).find(({ name }) => name.includes("unchanged"));
  await expect(check.run()).rejects.toThrow("still growing");
});
