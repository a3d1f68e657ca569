import type { SyncOutput, TableTarget } from "../../../definitions/kinds/sync.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { countLines } from "../connections/copy-text.ts";
import { allRows, type Column, type Session, type Table } from "../connections/session.ts";
import type { NodeJob, NodeServices } from "../contract.ts";
import type { Bindings } from "../sql/bindings.ts";
import { outputIfAppended } from "./appends.ts";
import type { CellOptions } from "./cells.ts";
import { tableNamed, withWhere } from "./database-source.ts";
import type { Target } from "./items.ts";
import { createRecords, earlierAppends, recordAppend, recordsName } from "./table-appends.ts";
import { columnNamed, TableRows } from "./table-rows.ts";
import { TableWriter } from "./table-writer.ts";
import type { Tally } from "./tally.ts";

/** Begins the load's transaction. Gives the node's output instead if there is nothing to do. */
export async function openTable(
  session: Session,
  to: TableTarget,
  load: { job: NodeJob; services: NodeServices; bindings: Bindings; tally: Tally } & Omit<CellOptions, "dialect">,
): Promise<Target | SyncOutput> {
  const { job, bindings, tally } = load;
  const table = await tableNamed(session, to.table);
  checkEngine(table);
  const key = to.mode === "upsert" ? keyOf(table, to.key) : undefined;
  if (to.mode === "append") await createRecords(session, table);
  await session.begin({ timeZone: job.timeZone, transaction: true });
  if (to.mode === "append") {
    const output = outputIfAppended(await earlierAppends(session, table, job), to, load, recordsName(table));
    if (output) {
      await session.run("rollback");
      return output;
    }
  }
  if (to.mode === "replace") {
    // Two replaces at once would each miss the other's rows, and both would stay.
    await session.lock(`tidegate replace ${table.sqlName}`);
    const count = await session.run(withWhere(`delete from ${table.sqlName}`, to.where, session, bindings));
    load.services.log("info", `Replacing ${count} rows of ${table.name}.`);
  }
  const rows = new TableRows(table, key, { ...load, dialect: session.dialect });
  const writer = new TableWriter(session, table, key, tally);

  return {
    add: (row, item) => rows.add(row, item),
    async write() {
      if (rows.isFull || (writer.canCopy && rows.areAlike)) await writer.write(rows.take());
    },
    async copy(source) {
      const columns = source.columns.map(({ name }) => columnNamed(table, name));
      const isAlike = columns.every(
        (column, index) => !column.isGenerated && readsAlike(source.columns[index], column),
      );
      if (!writer.canCopy || !isAlike) return false;
      for await (const text of source.text) {
        const piece = { text, count: countLines(text), lines: tally.read + 1 };
        tally.read += piece.count;
        tally.bytes += text.length;
        await writer.copy(columns, piece);
        await tally.report();
      }
      return true;
    },
    async flush() {
      await writer.write(rows.take());
      await writer.flush();
    },
    async commit() {
      if (to.mode === "replace" && to.where !== undefined) {
        const counting = withWhere(`select count(*) from ${table.sqlName}`, to.where, session, bindings);
        checkSlice(tally.written, Number((await allRows(session, counting))[0]?.[0]), to.where);
      }
      if (to.mode === "append") await recordAppend(session, table, job, tally.output);
      await session.run("commit");
    },
  };
}

/** Whether the source's text needs no reading on the way. */
function readsAlike(source: Column | undefined, target: Column): boolean {
  const isWidened = /integer|bigint/.test(source?.kind ?? "") && /integer|bigint|decimal/.test(target.kind);
  return isWidened || source?.kind === (target.kind === "array" ? "text" : target.kind);
}

function checkEngine({ name, sqlName, engineWithoutTransactions: engine }: Table): void {
  if (!engine) return;
  throw new Refusal("invalid", `The table ${name} uses the ${engine} engine, which cannot undo a failed load.`, {
    fix: `Run: ALTER TABLE ${sqlName} ENGINE = InnoDB`,
  });
}

function keyOf(table: Table, names: string[]): string[] {
  const key = names.map((name) => columnNamed(table, name).name);
  if (table.keys.some((index) => index.length === key.length && index.every((name) => key.includes(name)))) return key;
  throw new Refusal("invalid", `The table "${table.name}" has no unique index on exactly (${key.join(", ")}).`, {
    fix: "Create one, or change key.",
  });
}

function checkSlice(written: number, inSlice: number, where: string): void {
  if (inSlice >= written) return;
  const fault = `${written - inSlice} of the ${written} rows are outside the slice that they replace (${where.trim()})`;
  throw new Refusal("invalid", `${fault}, so the next load would add them again. Nothing was loaded.`, {
    fix: "Check that the source is the right one for this period, or filter its rows.",
  });
}
