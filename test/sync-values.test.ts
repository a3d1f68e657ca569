// One value gives one result, from every source and in every mode. Each type is a column, and each value is a row.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { connectionTo, query, sync } from "./support/data-nodes.ts";
import { createDatabase, startMariaDb } from "./support/servers.ts";

const DIRTY = Symbol("dirty");
const zone = { timeZone: "America/New_York" };

/**
 * `from` and `to` are types in PostgreSQL and MySQL. A value is its text, if it arrives as it is; or its text and what
 * arrives; or its text and what arrives in each database.
 */
const TYPES = {
  small: {
    from: ["int", "int"],
    to: ["smallint", "smallint"],
    values: ["32767", "-32768", ["32768", DIRTY], ["-32769", DIRTY]],
  },
  big: {
    from: ["numeric", "decimal(30,1)"],
    to: ["bigint", "bigint"],
    values: [
      "9223372036854775807",
      "-9223372036854775808",
      ["9223372036854775808", DIRTY],
      ["1.5", DIRTY],
      ["2.0", "2"],
    ],
  },
  money: {
    from: ["numeric", "decimal(20,6)"],
    to: ["numeric(6,2)", "decimal(6,2)"],
    values: ["9999.99", "-0.01", ["0.1000", "0.10"], ["10000", DIRTY], ["0.005", DIRTY], ["9999.995", DIRTY]],
  },
  single: {
    from: ["float8", "double"],
    to: ["real", "float"],
    values: ["0.1", "16777216", ["16777217", DIRTY], ["1e39", DIRTY], ["1e-50", DIRTY]],
  },
  twice: {
    from: ["numeric", "decimal(40,20)"],
    to: ["float8", "double"],
    values: ["9007199254740992", ["9007199254740993", DIRTY], ["0.33333333333333333333", "0.3333333333333333"]],
  },
  flag: {
    from: ["int", "int"],
    to: ["boolean", "bit(1)"],
    values: [
      ["1", "true"],
      ["0", "false"],
      ["2", DIRTY],
    ],
  },
  mask: {
    from: ["int", "bit(16)"],
    to: ["bit(8)", "bit(8)"],
    values: [
      ["255", "11111111", "255"],
      ["10", "00001010", "10"],
      ["256", DIRTY],
    ],
  },
  short: { from: ["text", "text"], to: ["short_text", "varchar(3)"], values: ["漢😀é", "", "\\N", ["abcd", DIRTY]] },
  day: {
    from: ["text", "text"],
    to: ["date", "date"],
    values: [
      "0001-01-01",
      "9999-12-31",
      "2028-02-29",
      ["2027-02-29", DIRTY],
      ["0044-03-15 BC", "0044-03-15 BC", DIRTY],
      ["infinity", "infinity", DIRTY],
    ],
  },
  instant_day: {
    from: ["timestamptz", "timestamp null"],
    to: ["date", "date"],
    values: [
      ["2027-03-02T04:59:59Z", "2027-03-01"],
      ["2027-03-02T05:00:00Z", "2027-03-02"],
    ],
  },
  instant_wall: {
    from: ["timestamptz", "timestamp(6) null"],
    to: ["timestamp(6)", "datetime(6)"],
    values: [["2027-03-02T04:59:59.999999Z", "2027-03-01T23:59:59.999999"]],
  },
  wall: {
    from: ["timestamp", "datetime(6)"],
    to: ["timestamp(0)", "datetime"],
    values: ["9999-12-31T23:59:59", "2027-03-14T02:30:00", ["2027-03-01T23:59:59.5", DIRTY]],
  },
  wall_instant: {
    from: ["timestamp", "datetime"],
    to: ["timestamptz", "timestamp null"],
    values: [
      ["2027-03-01T10:00:00", "2027-03-01T15:00:00+00:00", "2027-03-01T15:00:00Z"],
      ["2027-11-07T01:30:00", "2027-11-07T05:30:00+00:00", "2027-11-07T05:30:00Z"],
      ["9999-12-31T23:59:59", "10000-01-01T04:59:59+00:00", DIRTY],
      ["2200-01-01T00:00:00", "2200-01-01T05:00:00+00:00", DIRTY],
    ],
  },
  token: {
    from: ["text", "text"],
    to: ["uuid", "uuid"],
    values: [
      ["", "null"],
      ["x", DIRTY],
    ],
  },
  mood: { from: ["text", "text"], to: ["mood", "enum('glad')"], values: ["glad", ["", "null"], ["1", DIRTY]] },
  zoned_clock: { from: ["timetz", "text"], to: ["time", "time"], values: [["10:00:00+08", DIRTY]] },
  clock: { from: ["time", "time(6)"], to: ["time(0)", "time"], values: ["23:59:59", ["23:59:59.9", DIRTY]] },
  bytes: {
    from: ["bytea", "blob"],
    to: ["bytea", "varbinary(2)"],
    values: ["\\x00ff", ["\\x000102", "\\x000102", DIRTY]],
  },
};
const KINDS = ["postgres", "mysql"];
const MODES = [{ mode: "append" }, { mode: "replace" }, { mode: "upsert", key: ["id"] }];
const names = Object.keys(TYPES);
const cases = Object.entries(TYPES).flatMap(([name, { values }]) =>
  values.map((value) => {
    const [text, inPostgres = text, inMysql = inPostgres] = [value].flat();
    return { name, text, postgres: inPostgres, mysql: inMysql };
  }),
);

const databases = {};
const sources = {};
let folder: string;
let made = 0;

async function tableOf(kind, columns, rows) {
  const table = `table_${made++}`;
  await query(
    databases[kind],
    `create table ${table} (${columns}); ${rows ? `insert into ${table} values ${rows}` : ""}`,
  );
  return { connection: databases[kind], table };
}

const columnsOf = (kind, end) =>
  `id int primary key, ${names.map((name) => `${name} ${TYPES[name][end][KINDS.indexOf(kind)]}`)}`;
const contents = ({ connection, table }) => query(connection, `select * from ${table} order by 1`);

function literal(kind, { name, text }) {
  if (kind === "postgres") return `'${text}'`;
  if (name === "mask") return text;
  return name === "bytes" ? `x'${text.slice(2)}'` : `'${text.replace("\\", "\\\\").replace(/Z$/, "")}'`;
}

beforeAll(async () => {
  const [url, maria] = await Promise.all([createDatabase(), startMariaDb()]);
  databases.postgres = connectionTo(url);
  databases.mysql = connectionTo(maria.url);
  folder = await mkdtemp(join(tmpdir(), "values-"));
  await query(databases.postgres, "create domain short_text as varchar(3); create type mood as enum ('glad')");
  const rowsOf = (spell, empty) =>
    cases.map((each, id) => [id, ...names.map((name) => (name === each.name ? spell(each) : empty))]);
  for (const kind of KINDS) {
    const rows = rowsOf((each) => literal(kind, each), "null").map((row) => `(${row})`);
    sources[kind] = await tableOf(kind, columnsOf(kind, "from"), rows.join());
  }
  sources.csv = { csv: join(folder, "values.csv") };
  await writeFile(sources.csv.csv, [["id", ...names], ...rowsOf(({ text }) => `"${text}"`, "")].join("\n"));
  sources.jsonLines = { jsonLines: join(folder, "values.jsonl") };
  await writeFile(
    sources.jsonLines.jsonLines,
    cases.map(({ name, text }, id) => JSON.stringify({ id, [name]: text })).join("\n"),
  );
  return () => Promise.all([maria.stop(), rm(folder, { recursive: true })]);
});

async function expectToArrive(from, kind, mode, steps) {
  const table = await tableOf(kind, columnsOf(kind, "to"));
  const to = { ...table, ...mode, ...(kind === "mysql" && zone) };
  const { output, error } = await sync({ from, steps, to, tolerance: { percent: 100 } }, zone);
  expect(error).toBeUndefined();
  const shown = names.map((name) =>
    name === "bytes" && kind === "mysql"
      ? "concat('\\\\x', lower(hex(bytes)))"
      : name === "bytes"
        ? "bytes::text"
        : name,
  );
  const rows = await query(table.connection, `select id, ${shown} from ${table.table}`);
  const arrived = cases.map(({ name, text }, id) => {
    const row = rows.find(([rowId]) => rowId === id);
    return [name, text, row ? String(row[names.indexOf(name) + 1]) : DIRTY];
  });
  expect(arrived).toEqual(cases.map((each) => [each.name, each.text, each[kind]]));
  expect(output).toEqual({ read: cases.length, written: rows.length, filtered: 0, dirty: cases.length - rows.length });
}

describe.each(KINDS)("into %s", (kind) => {
  const pairs = ["postgres", "mysql", "csv", "jsonLines"].flatMap((source) =>
    MODES.map((mode) => [source, mode.mode, mode]),
  );
  test.each(pairs)("from %s, by %s", (source, _, mode) => expectToArrive(sources[source], kind, mode));

  test.each(KINDS)("from %s, through a step", (source) =>
    expectToArrive(sources[source], kind, MODES[1], (rows) => rows.map((row) => ({ ...row }))),
  );

  test.each(["csv", "jsonLines"].flatMap((format) => MODES.map((mode) => [format, mode.mode, mode])))(
    "from the other database, through a %s file written by %s",
    async (format, _, mode) => {
      const file = { [format]: join(folder, `file-${made++}`) };
      const from = sources[KINDS.find((other) => other !== kind)];
      expect((await sync({ from, to: { ...file, ...mode } }, zone)).error).toBeUndefined();
      await expectToArrive(file, kind, MODES[1]);
    },
  );

  test("a column listed in round drops digits, and a time keeps its day; arithmetic's noise is no digit", async () => {
    const to = await tableOf(kind, `amount decimal(6,2), at ${kind === "mysql" ? "datetime" : "timestamp(0)"}`);
    const from = {
      connection: databases.postgres,
      query: "select 0.125 amount, timestamp '2027-03-01 23:59:59.9' as at",
    };
    const refused = await sync({ from, to: { ...to, mode: "replace" } });
    expect(refused.error?.message).toContain(
      "amount: 0.125 has more digits than the column keeps. Widen the column, or list it in round",
    );
    await sync({ from, to: { ...to, mode: "replace", round: ["amount", "at"] } });
    await sync({
      from,
      steps: (rows) => rows.map(() => ({ amount: 0.1 + 0.2, at: null })),
      to: { ...to, mode: "append" },
    });
    expect(await contents(to)).toEqual([
      ["0.13", "2027-03-01T23:59:59"],
      ["0.30", null],
    ]);
  });

  test("bits are the same number in an integer and in wider bits", async () => {
    for (const source of KINDS) {
      const from = await tableOf(source, "n bit(8), wide bit(8), flag bit(1)", "(b'10000000', b'10000000', b'0')");
      const to = await tableOf(kind, "n int, wide bit(32), flag boolean");
      expect((await sync({ from, to: { ...to, mode: "replace" } })).error).toBeUndefined();
      expect(await contents(to)).toEqual([
        kind === "mysql" ? [128, 128, 0] : [128, "10000000".padStart(32, "0"), false],
      ]);
    }
  });
});

test.each([
  ["numeric(6,3)", "0.125", "numeric(6,2)"],
  ["numeric", "0.125", "numeric(6,2)"],
  ["numeric[]", "'{1,0.125}'", "numeric(6,2)[]"],
  ["int", "150", "numeric(6,-2)"],
  ["float8", "16777217", "real"],
  ["timestamptz", "'2027-03-01 10:00:00.5'", "timestamptz(0)"],
  ["interval", "'1.5 seconds'", "interval(0)"],
])("%s %s is not rounded to %s between PostgreSQL tables", async (type, value, narrower) => {
  const [from, to] = [await tableOf("postgres", `v ${type}`, `(${value})`), await tableOf("postgres", `v ${narrower}`)];
  expect((await sync({ from, to: { ...to, mode: "append" } })).error?.message).toContain(
    "more digits than the column keeps",
  );
});

test("blank text is NULL in a type that has no blank, between PostgreSQL tables too", async () => {
  const [from, to] = [await tableOf("postgres", "v text", "('')"), await tableOf("postgres", "v uuid")];
  await sync({ from, to: { ...to, mode: "append" } });
  expect(await contents(to)).toEqual([[null]]);
});

test("a schema's date and boolean are the same from every source", async () => {
  const from = await tableOf("mysql", "at timestamp null, active bit(1)", "('2027-03-02 04:00', 0)");
  const to = await tableOf("postgres", "at text, active boolean");
  const steps = (rows) => rows.schema(z.object({ at: z.iso.date(), active: z.boolean() }));
  await sync({ from, steps, to: { ...to, mode: "replace" } }, zone);
  expect(await contents(to)).toEqual([["2027-03-01", false]]);
});

test("z.date() refuses a time that it would cut", async () => {
  const from = { connection: databases.postgres, query: "select timestamp '2027-03-01 10:00:00.0001' as at" };
  const to = { ...(await tableOf("postgres", "at timestamp")), mode: "append" };
  const { error } = await sync({ from, steps: (rows) => rows.schema(z.object({ at: z.date() })), to });
  expect(error?.message).toContain("digits past the millisecond");
});

test("MySQL's numbers arrive as it shows them", async () => {
  const columns = "lon float(10,6), amount float(12,2), zip int(5) zerofill, built year, mask bit(64)";
  const from = await tableOf("mysql", columns, "(121.473701, 654321.19, 501, 0, 18446744073709551614)");
  const to = await tableOf("postgres", "lon numeric(10,6), amount numeric(12,2), zip text, built int, mask numeric");
  const copy = await tableOf("mysql", columns);
  for (const each of [to, copy]) expect((await sync({ from, to: { ...each, mode: "replace" } })).error).toBeUndefined();
  expect(await contents(to)).toEqual([["121.473701", "654321.19", "00501", 0, "18446744073709551614"]]);
  expect(await contents(copy)).toEqual([[121.473701, 654321.19, "00501", "0000", "18446744073709551614"]]);
});

test.each([
  ["year", "27", "is not a year of four digits"],
  ["enum('a','b')", "2", "is not one of the column's values"],
  ["set('a','b')", "3", "is not one of the column's values"],
  ["time", "1230", "is not written as HH:mm:ss"],
  ["binary(4)", "ab", "would be padded to 4 bytes"],
  ["float(5,2)", "1.255", "more digits than the column keeps"],
  ["double", "1e-400", "more digits than the column keeps"],
])("MySQL's %s does not turn %s into something else", async (type, text, fault) => {
  const from = { connection: databases.postgres, query: `select '${text}' v` };
  const { error } = await sync({ from, to: { ...(await tableOf("mysql", `v ${type}`)), mode: "append" } });
  expect(error?.message).toContain(fault);
});

test("outside UTC, an instant goes into a DATETIME only in a zone that is declared", async () => {
  const from = {
    connection: databases.postgres,
    query: "select timestamptz '2027-03-01 02:00Z' as at, timestamptz '2027-03-01 02:00Z' as day",
  };
  const to = { ...(await tableOf("mysql", "at datetime, day date")), mode: "replace" };
  expect((await sync({ from, to }, zone)).error?.message).toContain('set timeZone to "UTC" or "America/New_York"');
  await sync({ from, to: { ...to, timeZone: "UTC" } }, zone);
  expect(await contents(to)).toEqual([["2027-03-01T02:00:00", "2027-02-28"]]);
});
