import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectionOptions } from "../../builtins/databases/connection.ts";
import type { Rows } from "../../builtins/nodes/sync/declare-steps.ts";
import { assertHidden, type ConformanceCase, within } from "./case.ts";
import { failed, type Row, Subject, succeeded } from "./database-subject.ts";
import { roundTrips, type SampledType } from "./database-values.ts";

const STOP_MS = 10_000;
/** Enough for several batches, so that some are written before a load fails or is stopped. */
const MANY_ROWS = 6000;
const LONG_NOTE = "n".repeat(100);
const MODES = [{ mode: "append" }, { mode: "replace" }, { mode: "upsert", key: ["id"] as string[] }] as const;

/** A database of the kind under test. */
export interface DatabaseExample {
  /** As in `connection()`. */
  kind: ConnectionOptions["kind"];
  /** Gives the URL of a scratch database. The checks create tables in it, and drop those of each check that passes. */
  url(): string | Promise<string>;
  /** Gives a URL that cannot be opened, with a password if such URLs have one. */
  wrongUrl(): string | Promise<string>;
  /**
   * A column type for each kind of value. Leave out those that the database lacks. `decimal` must keep 20 digits before
   * the point and exactly 9 after it, `float` eight bytes, and `timestamp` microseconds.
   */
  types: Partial<Record<SampledType, string>>;
  /**
   * A query that takes minutes, and one that has a row while it runs.
   * Leave it out if the database cannot interrupt a statement.
   */
  slow?: { query: string; running: string };
}

type Check = (subject: Subject) => Promise<void>;

/**
 * The checks that a kind of database must pass. They run real SQL and sync nodes in this process.
 *
 * @example
 * ```ts
 * const cases = databaseConformance({
 *   kind: sqlite,
 *   url: () => "sqlite:scratch.db",
 *   wrongUrl: () => "sqlite:no/such/folder/scratch.db",
 *   types: { text: "text", bigint: "integer", float: "real", binary: "blob" },
 * });
 * for (const { name, run } of cases) test(name, run);
 * ```
 */
export function databaseConformance({ kind, url, wrongUrl, types, slow }: DatabaseExample): ConformanceCase[] {
  const checks: Record<string, Check> = {
    "binds values and lists as data": bindsValues,
    "commits a script as a whole or not at all": scriptIsAtomic,
    "fails a script that leaves its transaction open": failsOpenTransaction,
    "appends once, replaces a slice, and upserts": loadsInEachMode,
    "leaves a table as it was when a load fails": loadIsAtomic,
    "leaves a table as it was, and unlocked, when a load is stopped": stopsLoad,
    "tells the rows that a table refuses from the others": findsDirtyRows,
    "does not blame a row for other errors": blamesOnlyRows,
    "keeps the columns that an upsert does not load": upsertKeepsColumns,
    "does not take a schema's name for a table's": findsTableInSchema,
    "quotes any name of a column": quotesNames,
    "gives every row and every digit of a result": givesWholeResult,
    "leaves one copy after two replaces at once": replacesTakeTurns,
    "does not let a source's query write": sourceIsReadOnly,
    ...(slow && { "cancels a running statement": (subject) => cancels(subject, slow) }),
  };
  for (const [name, type] of Object.entries(types)) {
    checks[`gives back each ${name} value unchanged`] = (subject) => roundTrips(subject, name as SampledType, type);
  }
  return [
    ...Object.entries(checks).map(([name, check]) => ({
      name,
      run: async () => Subject.use(kind, await url(), check),
    })),
    { name: "keeps its URL and password out of a failure", run: async () => hidesUrl(kind, await wrongUrl()) },
  ];
}

/** A table that holds the rows `1 one` and `2 two`. */
async function notesTable(subject: Subject): ReturnType<Subject["table"]> {
  const notes = await subject.table("id integer primary key, note varchar(100) not null");
  succeeded(await subject.script(`insert into ${notes.table} values (1, 'one'), (2, 'two')`));
  return notes;
}

const UNCHANGED = ["1 one", "2 two"];

async function notesIn(subject: Subject, { table }: { table: string }): Promise<string[]> {
  const rows = await subject.rows(`select id, note from ${table} order by id`);
  return rows.map(({ id, note }) => `${id} ${note}`);
}

function manyRows(): Row[] {
  return Array.from({ length: MANY_ROWS }, (_, index) => ({ id: index + 10, note: LONG_NOTE }));
}

const bindsValues: Check = async (subject) => {
  const notes = await notesTable(subject);
  const note = "it's \\'; -- :period ? $1";
  const sql = `insert into ${notes.table} values (:id, :note); -- :unknown; really\nselect ':no;' as kept`;
  assert.deepEqual(await subject.rows(sql, { id: 3, note }), [{ kept: ":no;" }]);
  const matching = async (condition: string, list: unknown[]): Promise<unknown[]> => {
    const rows = await subject.rows(`select note from ${notes.table} where ${condition} order by id`, { list });
    return rows.map((row) => row.note);
  };
  assert.deepEqual(await matching("note in (:list)", ["one", note]), ["one", note]);
  assert.deepEqual(await matching("id not in (:list)", [1, 3]), ["two"]);
  assert.deepEqual(await matching("id in (:list)", []), []);
  assert.deepEqual(await matching("id not in (:list)", []), ["one", "two", note]);
};

const scriptIsAtomic: Check = async (subject) => {
  const notes = await notesTable(subject);
  const reason = failed(await subject.script(`delete from ${notes.table};\nselect * from no_such_table`));
  assert.match(reason, /line 2 of the SQL/);
  assert.deepEqual(await notesIn(subject, notes), UNCHANGED);
  assert.deepEqual(succeeded(await subject.script(`delete from ${notes.table}`)), { count: 2 });
  assert.deepEqual(await notesIn(subject, notes), []);
};

const failsOpenTransaction: Check = async (subject) => {
  const notes = await notesTable(subject);
  const sql = `begin; delete from ${notes.table}`;
  assert.match(failed(await subject.script(sql, { transaction: false })), /left a transaction open/);
  assert.deepEqual(await notesIn(subject, notes), UNCHANGED);
  succeeded(await subject.script(`${sql}; commit`, { transaction: false }));
  assert.deepEqual(await notesIn(subject, notes), []);
};

const loadsInEachMode: Check = async (subject) => {
  const notes = await notesTable(subject);
  const load = async (ids: number[], note: string, mode: (typeof MODES)[number], more = {}): Promise<unknown> => {
    const from = await subject.file(ids.map((id) => ({ id, note })));
    return succeeded(await subject.sync({ from, to: { ...notes, ...mode, ...more } }));
  };
  const [append, replace, upsert] = MODES;
  assert.deepEqual(await load([3, 4], "appended", append), { read: 2, written: 2, filtered: 0, dirty: 0 });
  await load([9], "repeated", append, { ifRepeated: "skip" });
  await load([5], "replaced", replace, { where: "id > 3" });
  await load([2, 6], "upserted", upsert);
  assert.deepEqual(await notesIn(subject, notes), ["1 one", "2 upserted", "3 appended", "5 replaced", "6 upserted"]);
};

const loadIsAtomic: Check = async (subject) => {
  const notes = await notesTable(subject);
  const from = await subject.file([...manyRows(), { id: 9, note: null }]);
  for (const mode of MODES) {
    failed(await subject.sync({ from, to: { ...notes, ...mode } }));
    assert.deepEqual(await notesIn(subject, notes), UNCHANGED, `A failed ${mode.mode} changed the table.`);
  }
};

const stopsLoad: Check = async (subject) => {
  const [from, to] = [await notesTable(subject), await notesTable(subject)];
  succeeded(await subject.sync({ from: await subject.file(manyRows()), to: { ...from, mode: "replace" } }));
  const stop = new AbortController();
  let count = 0;
  const steps = (rows: Rows): Pick<Rows, "steps"> =>
    rows.map((row) => {
      count += 1;
      if (count === MANY_ROWS - 1) stop.abort();
      return row;
    });
  const stopped = subject.sync({ from, steps, to: { ...to, mode: "replace" } }, stop.signal);
  assert.equal((await within(STOP_MS, "The load did not stop.", stopped)).status, "terminated");
  assert.deepEqual(await notesIn(subject, to), UNCHANGED);
  const writing = subject.script(`delete from ${from.table}; delete from ${to.table}`);
  succeeded(await within(STOP_MS, "The stopped load still holds a lock.", writing));
};

const findsDirtyRows: Check = async (subject) => {
  const notes = await notesTable(subject);
  const from = await subject.file([3, 1, 4, 3].map((id) => ({ id, note: "new" })));
  const output = succeeded(await subject.sync({ from, to: { ...notes, mode: "append" }, tolerance: { rows: 2 } }));
  assert.deepEqual(output, { read: 4, written: 2, filtered: 0, dirty: 2 });
  assert.deepEqual(await notesIn(subject, notes), [...UNCHANGED, "3 new", "4 new"]);
};

/** With a tolerance, a load would otherwise drop good rows when the disk is full or a lock times out. */
const blamesOnlyRows: Check = (subject) =>
  subject.withSession(async (session) => {
    const fault = session.rowFault(new Error("The disk is full."));
    assert.equal(fault, undefined, "rowFault blamed a row for an error that it does not know.");
  });

const upsertKeepsColumns: Check = async (subject) => {
  const notes = await subject.table("id integer primary key, note varchar(100), price integer");
  succeeded(await subject.script(`insert into ${notes.table} values (1, 'one', 5)`));
  const from = await subject.file([{ id: 1, price: 6 }]);
  succeeded(await subject.sync({ from, to: { ...notes, mode: "upsert", key: ["id"], leftOut: ["note"] } }));
  assert.deepEqual(await notesIn(subject, notes), ["1 one"]);
};

const findsTableInSchema: Check = async (subject) => {
  const notes = await notesTable(subject);
  const from = await subject.file([{ id: 3, note: "three" }]);
  for (const table of [`no_such_schema.${notes.table}`, `${notes.table}.no_such_table`]) {
    await subject.sync({ from, to: { ...notes, table, mode: "replace" } });
    assert.deepEqual(await notesIn(subject, notes), UNCHANGED, `A load of ${table} changed ${notes.table}.`);
  }
};

const quotesNames: Check = (subject) =>
  subject.withSession(async (session) => {
    const name = 'a "b" `c` [d] é';
    const names: string[] = [];
    await session.run(`select 1 as ${session.quote(name)}`, (_values, columns) => {
      names.push(...columns.map((column) => column.name));
    });
    assert.deepEqual(names, [name]);
  });

const givesWholeResult: Check = async (subject) => {
  const notes = await notesTable(subject);
  const count = 160;
  succeeded(
    await subject.sync({ from: await subject.file(manyRows().slice(0, count)), to: { ...notes, mode: "replace" } }),
  );
  const pairs = await subject.exported(`select a.id from ${notes.table} a, ${notes.table} b`);
  assert.equal(pairs.length, count ** 2, "A source lost rows of its result.");
  const [row] = await subject.rows("select 9007199254740993 as n");
  assert.equal(row?.n, "9007199254740993", "A big integer was rounded. Give it as text or as a bigint.");
};

const replacesTakeTurns: Check = async (subject) => {
  const notes = await subject.table("id integer, note varchar(100)");
  const from = await subject.file([{ id: 1, note: "one" }]);
  const steps = (rows: Rows): Pick<Rows, "steps"> => rows.map((row) => sleep(100, row));
  const loads = [1, 2].map(() => subject.sync({ from, steps, to: { ...notes, mode: "replace" } }));
  for (const result of await Promise.all(loads)) succeeded(result);
  assert.deepEqual(await notesIn(subject, notes), ["1 one"]);
};

const sourceIsReadOnly: Check = async (subject) => {
  const notes = await notesTable(subject);
  const from = { connection: subject.connection, query: `delete from ${notes.table} returning id` };
  failed(await subject.sync({ from, to: { ...(await subject.file()), mode: "replace" } }));
  assert.deepEqual(await notesIn(subject, notes), UNCHANGED);
};

async function cancels(subject: Subject, slow: NonNullable<DatabaseExample["slow"]>): Promise<void> {
  async function untilRunning(isWanted: boolean, message: string): Promise<void> {
    const endsAt = performance.now() + STOP_MS;
    while ((await subject.rows(slow.running)).length > 0 !== isWanted) {
      assert.ok(performance.now() < endsAt, message);
      await sleep(20);
    }
  }
  const from = { connection: subject.connection, query: slow.query };
  const to = { ...(await subject.file()), mode: "replace" } as const;
  for (const isSync of [false, true]) {
    const stop = new AbortController();
    const ended = isSync ? subject.sync({ from, to }, stop.signal) : subject.script(slow.query, {}, stop.signal);
    await untilRunning(true, "The slow query never showed as running.").finally(() => stop.abort());
    assert.equal((await within(STOP_MS, "The node did not stop.", ended)).status, "terminated");
    await untilRunning(false, "The node stopped, and the server goes on with its statement.");
  }
}

function hidesUrl(kind: DatabaseExample["kind"], url: string): Promise<void> {
  return Subject.use(kind, url, async (subject) => {
    const result = await subject.script("select 1");
    assert.match(failed(result), /"subject" could not be opened/);
    const password = URL.parse(url)?.password;
    assertHidden(password ? [url, password, decodeURIComponent(password)] : [url], "the node's failure", result);
  });
}
