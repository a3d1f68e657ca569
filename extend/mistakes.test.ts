// Ordinary mistakes in a package. Each must be harmless, fail the node, or fail a conformance suite.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { sqlite } from "../examples/extension/src/index.ts";
import { defineDatabase, defineFormat, defineNodeKind, parseJson, Refusal, stringifyJson } from "../extend.ts";
import { connection, task } from "../index.ts";
import { filesInMemory, memory } from "../test/support/file-extensions.ts";
import { databaseConformance, formatConformance, runTask, storageConformance } from "../testing.ts";

const storage = memory({ bucket: "lake" });
const get = (name) => filesInMemory.get(`memory://lake/${name}`)?.bytes.toString();
filesInMemory.set("memory://lake/in.csv", { bytes: Buffer.from("id\n1\n2\n"), modifiedAt: new Date(0) });

const run = (nodes) => runTask(task("t", { nodes: (node) => void nodes(node) }), { period: "2027-03-01" });
const formatOf = (driver) =>
  defineFormat({ name: "test", extensions: [], options: z.object({}), load: async () => driver })();
const caseOf = (cases, words) => cases.find(({ name }) => name.includes(words));
const alteredStorage = (change) => ({
  ...storage,
  async connect(context) {
    const session = await storage.connect(context);
    return { ...session, ...change(session) };
  },
});

describe("a format's writer", () => {
  const write = (file, on, end) => {
    const format = formatOf({ write: (output) => ({ add() {}, async flush() {}, end: () => end(output) }) });
    const to = { file, format, storage: on, mode: "replace" };
    return run((node) => node.sync("n", { from: { csv: "in.csv", storage }, to }));
  };
  const beforeEachWrite = (wait) =>
    alteredStorage((session) => ({
      async create(path) {
        const draft = await session.create(path);
        return { ...draft, write: (bytes) => wait(bytes).then(() => draft.write(bytes)) };
      },
    }));
  const withoutAwait = async (output) => {
    for (const text of ["first ", "2nd"]) output.write(text);
  };

  test("that does not await its writes still gets them all, in order", async () => {
    await write(
      "slow",
      beforeEachWrite((bytes) => sleep(bytes.length * 3)),
      withoutAwait,
    );
    expect(get("slow")).toBe("first 2nd");
  });

  test("that does not await a write that fails, fails the load", async () => {
    const full = beforeEachWrite(() => sleep(1).then(() => Promise.reject(new Error("The disk is full."))));
    expect((await write("full", full, withoutAwait)).reason).toContain("The disk is full");
    expect(get("full")).toBeUndefined();
  });

  test("may reuse its buffer", async () => {
    const buffer = Buffer.alloc(1);
    await write("reused", storage, async (output) => {
      for (const letter of "abc") await output.write(buffer.fill(letter));
    });
    expect(get("reused")).toBe("abc");
  });
});

test.each([
  [[1, 2], "did not give an object for line 1"],
  [null, "did not give an object for line 1"],
  [{ a: new Map([["k", 1]]) }, "instance of Map"],
  [{ a: { tags: new Set([1]) } }, '"tags" is an instance of Set'],
  [{ a: new ArrayBuffer(2) }, "instance of ArrayBuffer"],
  [{ a: Promise.resolve(1) }, "instance of Promise"],
])("a reader's row %o fails the node", async (row, message) => {
  const format = formatOf({ read: () => ({ batches: [{ items: [{ line: 1, row }], bytes: 1 }] }) });
  for (const target of [{ csv: "out.csv" }, { jsonLines: "out.jsonl" }]) {
    const settings = { from: { file: "in.csv", format, storage }, to: { ...target, storage, mode: "replace" } };
    expect((await run((node) => node.sync("n", settings))).reason).toContain(message);
  }
});

test("a format's misspelt option is refused, though its schema is not strict", () => {
  const format = defineFormat({ name: "test", extensions: [], options: z.object({ level: z.int().optional() }) });
  expect(() => format({ levle: 2 })).toThrow("levle");
});

describe("a kind of node", () => {
  const use = (more) => {
    const load = async () => ({ run: () => "c" });
    return run((node) => node.use(defineNodeKind({ name: "k", options: z.object({}), load, ...more }))("n", {}));
  };

  test("must give one of its cases", async () => {
    expect((await use({ cases: () => ["a", "b"] })).reason).toContain("gave 'c', which is not one of its cases");
    expect((await use({ cases: () => ["a", "c"] })).outputs).toEqual({ n: "c" });
  });

  test("cannot have an async check", async () => {
    await expect(use({ check: async () => {} })).rejects.toThrow("its check is async");
  });
});

describe("formatConformance", () => {
  /** A row of JSON on each line, and then the line END. */
  const lines = (mistake?) =>
    formatOf({
      async read(file) {
        const decoder = new TextDecoder();
        let text = "";
        for await (const bytes of file.stream()) text += decoder.decode(bytes, { stream: mistake !== "pieces" });
        if (!text.endsWith("END") && mistake !== "cut off") throw new Refusal("invalid", "it is cut off");
        const items = text
          .split("\n")
          .slice(0, -1)
          .flatMap((json, index) => {
            try {
              return [{ line: index + 1, row: parseJson(json, "value") }];
            } catch (error) {
              if (mistake === "damaged") return [];
              throw error;
            }
          });
        return { batches: [{ items, bytes: file.bytes }] };
      },
      write(output) {
        let text = "";
        return {
          add(row) {
            text += `${stringifyJson(row)}\n`;
          },
          async flush() {},
          end: () => output.write(`${text}END`),
        };
      },
    });

  test.each([
    ["cut off", "was cut off gave"],
    ["damaged", "gave 99 of its 100 rows"],
    ["pieces", "deep-equal"],
  ])("fails only the reader that mishandles: %s", async (mistake, message) => {
    await caseOf(formatConformance({ format: lines() }), mistake).run();
    await expect(caseOf(formatConformance({ format: lines(mistake) }), mistake).run()).rejects.toThrow(message);
  });
});

test("storageConformance fails a storage that puts paths in URLs as they are", async () => {
  const careless = alteredStorage((session) => ({
    create: (path) => session.create(path.split("#")[0]),
    open: (path) => session.open(path.split("#")[0]),
  }));
  const cases = storageConformance({ storage: careless, folder: "scratch" });
  await expect(caseOf(cases, "URL").run()).rejects.toThrow("overwrote");
});

describe("a database's driver", () => {
  const altered = (change) =>
    defineDatabase({
      ...sqlite,
      async load() {
        const driver = await sqlite.load();
        async function open(...given) {
          const session = await driver.open(...given);
          const changes = change(session);
          return new Proxy(session, {
            get(_session, name) {
              const member = changes[name] ?? session[name];
              return typeof member === "function" ? member.bind(session) : member;
            },
          });
        }
        return { open };
      },
    });
  const withRows = (change) => (session) => ({
    run: (statement, onRow) => session.run(statement, (row, columns) => onRow?.(change([row])[0], columns)),
    async select(statement) {
      const { columns, rows } = await session.select(statement);
      async function* changed() {
        for await (const batch of rows) yield { ...batch, rows: change(batch.rows) };
      }
      return { columns, rows: changed() };
    },
  });

  test.each([
    [{ a: 1, b: 2 }, "is not an array"],
    [[1], "has a length of 1"],
    [[1, 2, 3], "has a length of 3"],
  ])("fails the node with the row %o", async (row, message) => {
    vi.stubEnv("SHOP_URL", `sqlite:${scratchFolder()}/shop.db`);
    const shop = connection("shop", { kind: altered(withRows(() => [row])), urlFrom: "SHOP_URL" });
    const query = "select 1 as a, 2 as b";
    const { nodes } = await run((node) => {
      node.sql("sql", { connection: shop, sql: query, rows: true });
      node.sync("sync", { from: { connection: shop, query }, to: { csv: "out.csv", storage, mode: "replace" } });
    }).finally(() => vi.unstubAllEnvs());
    expect(nodes.sql.reason).toContain(message);
    expect(nodes.sync.reason).toContain(message);
  });

  const insertOrReplace = (session) => ({
    async insert(table, columns, rows) {
      await session.run(`delete from ${table.sqlName} where id = 1`);
      await session.insert(table, columns, rows);
    },
  });
  test.each([
    ["blame a row", () => ({ rowFault: () => ({ category: "a", reason: "b" }) }), "blamed a row"],
    ["an upsert does not load", insertOrReplace, "1 null"],
    ["schema's name", (session) => ({ findTable: (path) => session.findTable(path.slice(-1)) }), "changed"],
    ["quotes any name", () => ({ quote: (name) => `"${name}"` }), "syntax error"],
    ["every row", withRows((rows) => rows.slice(0, 100)), "lost rows"],
    ["every digit", withRows((rows) => rows.map((row) => row.map(Number))), "was rounded"],
  ])("is failed by the suite's check of: %s", async (words, change, message) => {
    const url = `sqlite:${scratchFolder()}/scratch.db`;
    const cases = databaseConformance({ kind: altered(change), url: () => url, types: {} });
    await expect(caseOf(cases, words).run()).rejects.toThrow(message);
  });
});
