import fc from "fast-check";
import { expect, test } from "vitest";
import { sync } from "../../../../test/support/data-nodes.ts";
import { Cursor, type CursorSettings, type CursorState } from "./cursor.ts";
import { positionOf, textOfPosition } from "./position.ts";

const NOW = Date.parse("2027-03-02T00:00:00Z");

/** Gives a function that makes one run over the rows that it is given, and returns those that are loaded. */
function runs(settings: Partial<CursorSettings> = {}) {
  let state: CursorState | undefined;
  const all = { column: "at", isAppend: true, maxSeenRows: 100, now: NOW, timeZone: "UTC", warn() {}, ...settings };
  const run = (rows, source = {}) => {
    const cursor = new Cursor(all, state);
    cursor.begin(source);
    const loaded = [...cursor.newRows(rows.map((row, line) => ({ row, line }))), ...cursor.lastRows()];
    state = JSON.parse(JSON.stringify(cursor.finish()));
    return loaded.map(({ row }) => row);
  };
  return Object.assign(run, { state: () => state });
}

test("whatever the order of commits, reads and backfills, an append loads each row once", () => {
  const step = fc.oneof(
    fc.record({ write: fc.nat(3), gap: fc.nat(3) }),
    fc.record({ commit: fc.nat(3) }),
    fc.record({ readBelow: fc.option(fc.nat(40), { freq: 2 }) }),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), fc.nat(4), (steps, lookback) => {
      const run = runs({ lookback });
      const open = new Map();
      const [committed, loaded] = [[], []];
      let at = 0;
      let mark = 0;
      for (const [id, each] of [
        ...steps,
        ...[0, 1, 2, 3].map((commit) => ({ commit })),
        { readBelow: null },
      ].entries()) {
        if ("write" in each) {
          at += each.gap;
          if (!open.has(each.write)) open.set(each.write, { name: `t${id}`, rows: [] });
          open.get(each.write).rows.push({ id, at });
        } else if ("commit" in each) {
          committed.push(...(open.get(each.commit)?.rows ?? []));
          open.delete(each.commit);
        } else {
          const visible = committed.filter((row) => each.readBelow === null || row.at < each.readBelow);
          loaded.push(...run(visible, { writers: [...open.values()].map(({ name }) => name) }));
          expect(Number(run.state()?.mark ?? 0)).toBeGreaterThanOrEqual(mark);
          mark = Number(run.state()?.mark ?? 0);
        }
      }
      const ids = (rows) => rows.map(({ id }) => id).sort();
      expect(ids(loaded)).toEqual(ids(committed));
    }),
    { seed: 19, numRuns: 200 },
  );
});

test("equal rows, and rows without a value, are each loaded once", () => {
  const run = runs();
  expect(run([{ at: 1 }, { at: 1 }, { at: null }])).toHaveLength(3);
  expect(run([{ at: 1 }, { at: 1 }, { at: 1 }, { at: null }, { at: null }])).toEqual([{ at: 1 }, { at: null }]);
});

test("a row in the future hides no other", () => {
  const run = runs();
  const rows = [{ at: "2027-03-01T10:00:00Z" }, { at: "2072-03-01T10:00:00Z" }];
  run(rows);
  expect(run([...rows, { at: "2027-03-01T11:00:00Z" }])).toEqual([{ at: "2027-03-01T11:00:00Z" }]);
});

test("an append does not repeat a row that has changed, and refuses if it cannot tell", () => {
  const run = runs();
  run([{ at: 1, status: "new" }]);
  expect(run([{ at: 1, status: "paid" }])).toEqual([]);
  expect(() =>
    run([
      { at: 1, status: "sent" },
      { at: 1, status: "new" },
    ]),
  ).toThrow("the new ones among them cannot be told");
});

test("past the limit of rows to remember, an append is refused and an upsert reads them again", () => {
  const rows = Array(101).fill({ at: 7 });
  expect(() => runs()(rows)).toThrow("too many to tell from new ones");
  const upsert = runs({ isAppend: false });
  upsert(rows);
  expect(upsert([{ at: 7 }])).toHaveLength(1);
});

test.each([
  ["2027-03-01 10:00:00.123456+05:30", "2027-03-01T04:30:00.123456Z"],
  ["1969-12-31T23:59:50.5", "1969-12-31T23:59:50.5"],
  ["2027-03-01T10:00+08", "2027-03-01T02:00:00Z"],
  ["2027-03-01", "2027-03-01"],
  ["9007199254740993", "9007199254740993"],
])("%s keeps its place", (value, text) => {
  expect(textOfPosition(positionOf(value, "at"))).toBe(text);
});

test("values that have no order, or change their kind, are refused", () => {
  expect(() => runs()([{ at: "03/01/2027" }])).toThrow("holds '03/01/2027'");
  expect(() => runs()([{ at: 1 }, { at: "2027-03-01" }])).toThrow("has held numbers, and now holds dates");
  expect(() => runs()([{ when: 1 }])).toThrow('No row has the cursor\'s column "at"');
  expect(() => runs({ lookback: "1h" })([{ at: 1 }])).toThrow("lookback cannot be");
});

test("check refuses a cursor that would lose rows", async () => {
  const connection = { name: "shop", kind: "postgres", urlFrom: "SHOP_URL", concurrency: 1 };
  const from = { connection, table: "orders", cursor: "at" };
  const to = { connection, table: "copy", mode: "append" };
  await expect(sync({ from, to: { ...to, mode: "replace" } })).rejects.toThrow("a replace would delete");
  await expect(sync({ from: { ...from, where: "day = :period" }, to })).rejects.toThrow("would hide the rows");
  await expect(sync({ from, to: { write() {} } })).rejects.toThrow("no place for the cursor's mark");
});
