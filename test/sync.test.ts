import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import type { Connection, Rows } from "../index.ts";
import { connectionTo, query, sync } from "./support/data-nodes.ts";
import { createDatabase, startEmbeddedDatabase, startMariaDb } from "./support/servers.ts";

const databases = {} as Record<"postgres" | "mysql" | "embedded", Connection>;
let folder: string;
let made = 0;

beforeAll(async () => {
  const [url, maria, embedded] = await Promise.all([createDatabase(), startMariaDb(), startEmbeddedDatabase()]);
  databases.postgres = connectionTo(url);
  databases.mysql = connectionTo(maria.url);
  databases.embedded = connectionTo(embedded.url);
  folder = await mkdtemp(join(tmpdir(), "sync-"));
  return () => Promise.all([maria.stop(), embedded.stop()]);
});
afterAll(() => rm(folder, { recursive: true }));

async function fileOf(text: string) {
  const path = join(folder, `file-${made++}`);
  await writeFile(path, text);
  return path;
}

async function tableOf(connection: Connection, columns: string) {
  const table = `table_${made++}`;
  await query(connection, `create table ${table} (${columns})`);
  return { connection, table };
}

const contents = ({ connection, table }: { connection: Connection; table: string }) =>
  query(connection, `select * from ${table} order by 1`);

describe("values come through unchanged", () => {
  const columns = {
    postgres:
      "id int, big int8, amount numeric(38,10), ratio float8, ok bool, day date, wall timestamp, at timestamptz, note text, doc json, data bytea",
    mysql:
      "id int, big bigint, amount decimal(38,10), ratio double, ok bool, day date, wall datetime(6), at timestamp(6) null, note text, doc json, data blob",
  };
  const asText = (table: string) => query(databases.postgres, `select t::text from ${table} t order by id`);
  let original: { connection: Connection; table: string };

  beforeAll(async () => {
    original = await tableOf(databases.postgres, columns.postgres);
    await query(
      databases.postgres,
      `insert into ${original.table} values
        (1, 9223372036854775807, 1234567890123456789012345678.0123456789, 0.1, true, '2028-02-29',
          '2027-03-14 02:30:00.000001', '2027-11-07 01:30:00.123456-05', E'tab\\t "q", \\\\N \\\\.\\r\\n漢😀',
          '{"n":12345678901234567890,"s":"\\"1.0"}', '\\x00ff5c0a'),
        (2, -9007199254740993, 1.234, 1e-300, false, '0001-01-01', '2027-01-01', '2027-11-07 01:30:00-04', '', '"text"', ''),
        (3, null, null, null, null, null, null, null, null, null, null),
        (4, 0, 0, 0, null, null, null, null, '=1+1', '[1,null]', null)`,
    );
  });

  const middles = ["postgres", "mysql", "embedded", "csv", "jsonLines"] as const;
  test.each(middles.flatMap((middle) => [[middle, false] as const, [middle, true] as const]))(
    "through %s, with steps: %s",
    async (kind, hasSteps) => {
      const middle =
        kind === "csv"
          ? { csv: await fileOf("") }
          : kind === "jsonLines"
            ? { jsonLines: await fileOf("") }
            : await tableOf(databases[kind], columns[kind === "mysql" ? "mysql" : "postgres"]);
      const copy = await tableOf(databases.postgres, columns.postgres);
      const steps = hasSteps ? (rows: Rows) => rows.map((row) => ({ ...row })) : undefined;
      const zone = { timeZone: "America/New_York" };
      expect((await sync({ from: original, steps, to: { ...middle, mode: "replace" } }, zone)).error).toBeUndefined();
      expect((await sync({ from: middle, steps, to: { ...copy, mode: "replace" } }, zone)).error).toBeUndefined();
      expect(await asText(copy.table)).toEqual(await asText(original.table));
    },
  );
});

describe.each(["postgres", "mysql", "embedded"] as const)("into %s", (kind) => {
  const orders = () => tableOf(databases[kind], "id int primary key, day date, note varchar(5)");

  test("an append is applied once, however often it is attempted or run", async () => {
    const table = await tableOf(databases[kind], "id int");
    const csv = await fileOf("id\n1\n2\n");
    const settings = { from: { csv }, to: { ...table, mode: "append" } } as const;
    const attempts = await Promise.all([1, 2, 3].map(() => sync(settings, { idempotencyKey: "same" })));
    expect(attempts.map(({ output }) => output)).toEqual(Array(3).fill({ read: 2, written: 2, filtered: 0, dirty: 0 }));
    expect((await sync(settings)).error?.message).toContain(
      "Run run-1 has already appended 2 rows for the period 2027-03-01",
    );
    expect((await sync({ ...settings, to: { ...settings.to, ifRepeated: "skip" } })).output).toMatchObject({
      written: 0,
    });
    expect(await contents(table)).toHaveLength(2);
    await sync({ ...settings, to: { ...settings.to, ifRepeated: "append" } });
    await sync(settings, { day: "2027-03-02" });
    expect(await contents(table)).toHaveLength(6);
  });

  test("a replace takes the period's slice, and refuses another day's rows", async () => {
    const table = await orders();
    await query(
      table.connection,
      `insert into ${table.table} values (1, '2027-02-28', 'old'), (2, '2027-03-01', 'old')`,
    );
    const to = { ...table, mode: "replace", where: "day = :period -- one day" } as const;
    await sync({ from: { csv: await fileOf("ID;Day;Note\n3;1 Mar 2027;new\n") }, to });
    const wrong = await sync({ from: { csv: await fileOf("id,day\n4,2027-03-02\n") }, to });
    expect(wrong.error?.message).toContain("1 of the 1 rows are outside the slice");
    expect(await contents(table)).toEqual([
      [1, "2027-02-28", "old"],
      [3, "2027-03-01", "new"],
    ]);
  });

  test("an upsert keeps the last row for a key, and columns that a row leaves out", async () => {
    const table = await tableOf(databases[kind], "id int primary key, code varchar(5) unique, note text");
    await query(table.connection, `insert into ${table.table} values (1, 'a', 'old')`);
    const lines = [
      '{"id":1,"note":"x"}',
      '{"id":2,"code":"b"}',
      '{"id":1,"note":"y"}',
      '{"id":3,"code":"a","note":"z"}',
      '{"note":"no key"}',
    ];
    const to = { ...table, mode: "upsert" as const, key: ["id"] };
    const { services } = await sync({
      from: { jsonLines: await fileOf(lines.join("\n")) },
      to,
      tolerance: { rows: 2 },
    });
    expect(await contents(table)).toEqual([
      [1, "a", "y"],
      [2, "b", null],
    ]);
    expect(services.dirtyRows.map(({ line }) => line).sort()).toEqual([4, 5]);
    const unkeyed = await sync({ from: table, to: { ...to, key: ["note"] } });
    expect(unkeyed.error?.message).toContain("no unique index on exactly (note)");
  });

  const jsonLinesOf = async (rows: object[]) => ({
    jsonLines: await fileOf(rows.map((row) => JSON.stringify(row)).join("\n")),
  });
  const someRuns = { seed: 7, numRuns: 12 };

  test("an upsert has the effect of its rows one by one, whatever columns they have and the table refuses", async () => {
    const table = await tableOf(databases[kind], "id int primary key, a int default 0 check (a >= 0), b int default 0");
    const row = fc.record(
      { id: fc.nat(4), a: fc.integer({ min: -2, max: 30 }), b: fc.nat(99) },
      { requiredKeys: ["id"] },
    );
    const loadsAsModel = async (rows) => {
      await query(table.connection, `delete from ${table.table}`);
      const to = { ...table, mode: "upsert" as const, key: ["id"] };
      const { output, services } = await sync({ from: await jsonLinesOf(rows), to, tolerance: { rows: 99 } });
      const model = new Map();
      for (const each of rows) if (!(each.a < 0)) model.set(each.id, { a: 0, b: 0, ...model.get(each.id), ...each });
      expect(await contents(table)).toEqual([...model.values()].map(({ id, a, b }) => [id, a, b]).sort());
      expect(services.dirtyRows.filter(({ line }) => !(rows[line - 1].a < 0))).toEqual([]);
      expect(output.written + output.dirty).toBe(rows.length);
    };
    await fc.assert(fc.asyncProperty(fc.array(row, { minLength: 10, maxLength: 60 }), loadsAsModel), someRuns);
  });

  test("a row may refer to an earlier one that has other columns", async () => {
    const name = `table_${made}`;
    const columns = `id int primary key, parent int, note varchar(9) default '', foreign key (parent) references ${name} (id)`;
    const table = await tableOf(databases[kind], columns);
    const rows = [{ id: 1 }, { id: 2, parent: 1, note: "x" }, { id: 3, parent: 2 }, { id: 4, parent: 9 }];
    const to = { ...table, mode: "append" as const };
    const { services } = await sync({ from: await jsonLinesOf(rows), to, tolerance: { rows: 2 } });
    expect(services.dirtyRows.map(({ line }) => line)).toEqual([4]);
  });

  test("dirty rows are kept with line and reason, and fail the load unless tolerated", async () => {
    const table = await orders();
    await query(table.connection, `insert into ${table.table} values (0, null, 'old')`);
    const csv = await fileOf(
      'id,day,note\n1,,"a\nb"\n\n1,,again\nx,,\n-2,,\n3,2027-02-30,\n4,,too long\n5,,,,more\n6,,ok\n',
    );
    const settings = {
      from: { csv },
      steps: (rows: Rows) => rows.schema(z.looseObject({ id: z.int().positive() })),
      to: { ...table, mode: "replace" },
    } as const;
    for (const tolerance of [undefined, { rows: 5 }, { percent: 74 }]) {
      const { error, services } = await sync({ ...settings, tolerance });
      expect(error?.message).toMatch(/dirty, and the tolerance is .* Nothing was loaded\. Line \d/);
      expect(services.statistics?.written).toBe(0);
      expect(await contents(table)).toEqual([[0, null, "old"]]);
    }
    const { output, services } = await sync({ ...settings, tolerance: { rows: 6, percent: 75 } });
    expect(output).toEqual({ read: 8, written: 2, filtered: 0, dirty: 6 });
    expect(Object.fromEntries(services.dirtyRows.map(({ line, reason }) => [line, reason]))).toEqual({
      5: expect.stringMatching(/duplicate/i),
      6: 'id: "x" is not a number',
      7: expect.stringContaining("id: Too small"),
      8: expect.stringContaining("2027-02-30"),
      9: expect.stringContaining("too long"),
      10: "it has 5 cells for 3 columns",
    });
    expect(JSON.stringify(services.statistics?.dirty)).not.toContain("2027-02-30");
    expect(await contents(table)).toEqual([
      [1, null, "a\nb"],
      [6, null, "ok"],
    ]);
  });

  test("a query of the same database binds its values", async () => {
    const [from, to] = [await orders(), await orders()];
    await query(
      from.connection,
      `insert into ${from.table} values (1, '2027-03-01', 'it''s'), (2, '2027-03-02', 'it''s'), (3, '2027-03-01', '')`,
    );
    const where = "day >= :period_start and day < :period_end and note = :note";
    await sync({ from: { ...from, where }, values: { note: "it's" }, to: { ...to, mode: "append" } });
    expect(await contents(to)).toEqual([[1, "2027-03-01", "it's"]]);
  });

  test("many batches: a refused row is found, and a source that fails late loads nothing", async () => {
    const table = await tableOf(databases[kind], "id int check (id <> 29000), pad text");
    const from = (id: string) => ({
      connection: databases.postgres,
      query: `select ${id} as id, repeat('x', 100) pad from generate_series(1, 30000) n`,
    });
    const late = await sync({
      from: from("n + 0 / (29999 - n)"),
      to: { ...table, mode: "append" },
      tolerance: { rows: 1 },
    });
    expect(late.error?.message).toContain("division by zero");
    const { output, services } = await sync({
      from: from("n"),
      to: { ...table, mode: "append" },
      tolerance: { rows: 1 },
    });
    expect(output).toMatchObject({ read: 30_000, written: 29_999 });
    expect(services.dirtyRows).toMatchObject([{ line: 29_000, row: { id: "29000" } }]);
    expect(services.statistics?.bytes).toBeGreaterThan(3_000_000);
    expect(await query(table.connection, `select count(*) from ${table.table}`)).toEqual([["29999"]]);
  });
});

test("a COPY that is under way is cancelled when the node is stopped", async () => {
  const table = await tableOf(databases.postgres, "id int, slow text default pg_sleep(600)::text");
  const sleepers = () =>
    query(
      table.connection,
      "select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()",
    );
  const controller = new AbortController();
  const running = sync(
    { from: { csv: await fileOf("id\n1") }, to: { ...table, mode: "append" } },
    { signal: controller.signal },
  );
  await expect.poll(sleepers).toHaveLength(1);
  controller.abort();
  expect((await running).status).toBe("stopped");
  await expect.poll(sleepers).toHaveLength(0);
});

test("an upsert writes a much repeated key once, unless a trigger would see each version", async () => {
  const connection = databases.postgres;
  const from = { connection, query: "select 1 as id, n from generate_series(1, 200) n" };
  const upsertInto = (table: string) => sync({ from, to: { connection, table, mode: "upsert", key: ["id"] } });
  await query(
    connection,
    `create table plain (id int primary key, n int, tries serial);
    create table watched (id int primary key, n int) partition by hash (id);
    create table part partition of watched for values with (modulus 1, remainder 0);
    create table versions (n int);
    create function keep() returns trigger language plpgsql as 'begin insert into versions values (new.n); return new; end';
    create trigger keep after insert or update on part for each row execute function keep()`,
  );
  expect((await upsertInto("plain")).output).toMatchObject({ read: 200, written: 200 });
  expect(await query(connection, "select n, last_value::int from plain, plain_tries_seq")).toEqual([[200, 1]]);
  await upsertInto("watched");
  expect(await query(connection, "select count(distinct n)::int from versions")).toEqual([[200]]);
});

test("a table that cannot roll back is refused", async () => {
  await query(databases.mysql, "create table old_style (id int) engine = MyISAM");
  const to = { connection: databases.mysql, table: "old_style", mode: "replace" } as const;
  expect((await sync({ from: { csv: await fileOf("id\n1") }, to })).error?.message).toContain(
    "cannot undo a failed load",
  );
});

test("a long MySQL result streams into a file", async () => {
  const csv = await fileOf("");
  const from = {
    connection: databases.mysql,
    query: "select seq, cast(0.1 as float) f from seq_1_to_5000 where seq > :least",
  };
  await sync({ from, values: { least: 0 }, to: { csv, mode: "replace" } });
  expect((await readFile(csv, "utf8")).split("\n").slice(4999)).toEqual(["4999,0.1", "5000,0.1", ""]);
});

test("a table's columns say how a file's text is read; defaults and arrays work", async () => {
  const table = await tableOf(
    databases.postgres,
    "id serial, amount numeric, day date, tags text[], twice int generated always as (id * 2) stored",
  );
  const to = { ...table, mode: "replace" } as const;
  const vague = await sync({ from: { csv: await fileOf("day\n01/02/2027\n") }, to, tolerance: { rows: 9 } });
  expect(vague.error?.message).toMatch(/Column "day", line 2: "01\/02\/2027" is ambiguous.*Set dateOrder/);
  await sync({ from: { csv: await fileOf("amount;day\n1.234;01/02/2027\n1.234,50;13/02/2027\n") }, to });
  expect(await contents(table)).toEqual([
    [1, "1234", "2027-02-01", null, 2],
    [2, "1234.50", "2027-02-13", null, 4],
  ]);
  const from = { jsonLines: await fileOf('{"amount":1.50,"tags":["a,\\"b",null]}') };
  await sync({ from, to: { ...to, leftOut: ["day"] } });
  expect(await contents(table)).toEqual([[3, "1.50", null, '{"a,\\"b",NULL}', 6]]);
});

test("a schema's date does not take a time before the common era for one after it", async () => {
  const { error } = await sync({
    from: { connection: databases.postgres, query: "select timestamp '0044-03-15 10:00 BC' as day" },
    steps: (rows: Rows) => rows.schema(z.object({ day: z.iso.date() })),
    to: { jsonLines: await fileOf(""), mode: "replace" },
  });
  expect(error?.message).toContain("day: Invalid ISO date");
});
