// Values at the edges of each type, which must come back from a table as they went in.
import assert from "node:assert/strict";
import { type Row, type Subject, succeeded } from "./database-subject.ts";

interface Samples {
  values: unknown[];
  /** Where a database may give a value in more than one form: the one that is compared. */
  read?(value: unknown): unknown;
}

export const SAMPLES = {
  text: {
    values: [
      "",
      " padded ",
      "null",
      "007",
      'it\'s "quoted" \\N \\',
      "tab\tline\nend\r\n",
      "订单 😀",
      ":period ? $1; --",
    ],
  },
  integer: { values: [0, -1, 2_147_483_647, -2_147_483_648], read: Number },
  bigint: { values: ["9007199254740993", "9223372036854775807", "-9223372036854775808"], read: String },
  decimal: { values: ["12345678901234567890.123456789", "-0.000000001"] },
  float: { values: [0.1, 0.30000000000000004, -1.5e-300, 1.7976931348623157e308] },
  boolean: { values: [true, false], read: (value) => Number(value) === 1 },
  date: { values: ["2027-03-01", "2028-02-29", "1000-01-01", "9999-12-31"] },
  timestamp: { values: ["2027-03-14T02:30:00.123456", "9999-12-31T23:59:59.999999"] },
  json: { values: [{ list: [1, "two", null], text: 'a "b" \\ 😀' }, [], "text"] },
  binary: { values: ["\\x", "\\x00ff275c0a"] },
} satisfies Record<string, Samples>;

/** A type that `databaseConformance` can check. */
export type SampledType = keyof typeof SAMPLES;

/** From a file to a table, from there to another in each mode, and out again through a sync and through a SQL node. */
export async function roundTrips(subject: Subject, name: SampledType, type: string): Promise<void> {
  const { values, read = (value): unknown => value }: Samples = SAMPLES[name];
  const expected = [...values, null];
  const valuesOf = (rows: Row[]): unknown[] => rows.map(({ v }) => (v === null ? null : read(v)));
  const columns = `id integer primary key, v ${type}`;
  const first = await subject.table(columns);
  const from = await subject.file(expected.map((v, id) => ({ id, v })));
  succeeded(await subject.sync({ from, to: { ...first, mode: "replace" } }));
  assert.deepEqual(valuesOf(await subject.rows(`select v from ${first.table} order by id`)), expected);
  for (const mode of [{ mode: "append" }, { mode: "upsert", key: ["id"] as string[] }] as const) {
    const second = await subject.table(columns);
    succeeded(await subject.sync({ from: first, to: { ...second, ...mode } }));
    assert.deepEqual(valuesOf(await subject.exported(`select v from ${second.table} order by id`)), expected);
  }
}
