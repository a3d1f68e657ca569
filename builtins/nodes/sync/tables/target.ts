import {
  type Column,
  type NodeJob,
  type NodeServices,
  Refusal,
  type Session,
  type Table,
  type TableColumn,
} from "../../../../extend.ts";
import { commit } from "../../../databases/commit.ts";
import { countLines } from "../../../databases/postgres/copy-text.ts";
import type { Bindings } from "../../sql/bindings.ts";
import { outputIfAppended } from "../appends.ts";
import type { SourceColumns } from "../columns.ts";
import type { SyncOutput, TableTarget } from "../declare.ts";
import type { Target } from "../items.ts";
import type { Tally } from "../tally.ts";
import { createRecords, earlierAppends, recordAppend, recordsName } from "./appends.ts";
import { addColumns, type Creation, columnFilter, createTable } from "./create.ts";
import { LostColumns } from "./lost-columns.ts";
import type { Named } from "./name.ts";
import { columnNamed, columnsNamed, type RowOptions, TableRows } from "./rows.ts";
import { Slice } from "./slice.ts";
import { findTable, tableNamed } from "./source.ts";
import { TableWriter } from "./writer.ts";

interface Load extends SourceColumns, Creation, Pick<RowOptions, "spelling" | "textIsJsonString"> {
  job: NodeJob;
  services: NodeServices;
  bindings: Bindings;
  tally: Tally;
  /** Its mark keeps an append from repeating rows, so the append needs no record. */
  hasCursor: boolean;
}

/** Begins the load's transaction. Gives the node's output instead if there is nothing to do. */
export async function openTable(session: Session, to: Named<TableTarget>, load: Load): Promise<Target | SyncOutput> {
  const { job, services, bindings, tally } = load;
  const found = await (to.create ? findTable : tableNamed)(session, to.table);
  const isRecorded = to.mode === "append" && !load.hasCursor;
  if (isRecorded) await createRecords(session, found ?? to.table);
  await session.begin({ timeZone: job.timeZone, transaction: true, seesLatest: true });
  const table = found ?? (await createTable(session, to, load));
  checkEngine(table);
  if (to.mode !== "upsert") checkNoRowSecurity(table);
  const key = to.mode === "upsert" ? keyOf(table, to.key) : undefined;
  if (isRecorded) {
    const output = outputIfAppended(await earlierAppends(session, table, job), to, load, recordsName(session, table));
    if (output) {
      await session.run("rollback");
      return output;
    }
  }
  if (to.newColumns === "add") await addColumns(session, table, load);
  const kept = columnFilter(table, to, load);
  const rounded = to.round?.map((name) => columnNamed(table, name)) ?? [];
  const leftOut = to.leftOut?.map((name) => columnNamed(table, name)) ?? [];
  const slice = to.mode === "replace" ? new Slice(session, table, to.where, bindings) : undefined;
  await slice?.lock();
  const rows = new TableRows(table, key, {
    ...load,
    dialect: session.dialect,
    rounded,
    leftOut,
    kept,
    timeZone: to.timeZone,
  });
  const writer = new TableWriter(session, table, key, tally);
  const lostColumns = new LostColumns(session, table, slice);
  const advanceSequences = await session.watchSequences?.(table);
  let hasBegun = false;
  let deleted = 0;

  /** Waits for the first rows, since their columns say what must be looked at before the old rows go. */
  async function beginWriting(): Promise<void> {
    if (hasBegun) return;
    hasBegun = true;
    await slice?.checkReferences();
    if (rows.given.size > 0) await lostColumns.find(new Set([...rows.given, ...leftOut]));
    if (slice) {
      deleted = await slice.delete();
      services.log("info", `Replacing ${deleted} rows of ${table.name}.`);
    }
    await lostColumns.countNulls();
  }

  return {
    expect: (names) => void columnsNamed(table, kept(names)),
    names: table.columns.map(({ name }) => name),
    add: (row, item) => rows.add(row, item),
    isFull: () => rows.isFull,
    async write() {
      if (rows.isEmpty || !(rows.isFull || (writer.canCopy && rows.areAlike))) return;
      await beginWriting();
      await writer.write(rows.take());
    },
    async copy(source) {
      const names = source.columns.map(({ name }) => name);
      if (kept(names).length < names.length) return false;
      const columns = columnsNamed(table, names);
      const isAlike = columns.every((column, index) => readsAlike(source.columns[index] as Column, column));
      if (!isAlike || !(await writer.takesCopyOf(columns))) return false;
      for (const column of columns) rows.given.add(column);
      await beginWriting();
      for await (const text of source.text) {
        const piece = { text, count: countLines(text), lines: tally.read + 1 };
        tally.read += piece.count;
        tally.bytes += text.length;
        await writer.copy(columns, piece);
        await tally.report();
      }
      return true;
    },
    async settle() {
      if (!rows.isEmpty) await beginWriting();
      await writer.write(rows.take());
      await writer.flush();
    },
    async flush() {
      await beginWriting();
      await writer.write(rows.take());
      await writer.flush();
    },
    // A trigger may have sent the rows on to a table that inherits from this one.
    deletesRows: async () => deleted > 0 && slice !== undefined && slice.isEmpty(),
    async commit() {
      await slice?.checkHolds(tally.written);
      await lostColumns.check(rows.given);
      rows.checkNoneMisnamed();
      if (tally.read > 0) await advanceSequences?.([...rows.given]);
      if (isRecorded) await recordAppend(session, table, job, tally.output);
      await commit(session, to.connection);
      if (writer.dropped > 0) {
        services.log("warn", `Triggers kept ${writer.dropped} rows out of ${table.name}. They count as filtered.`);
      }
    },
  };
}

/** Whether the source's text needs no reading on the way, and no check that it fits. */
function readsAlike(source: Column, target: TableColumn): boolean {
  if (target.isGenerated || (target.alters && target.alters !== source.alters)) return false;
  // As MySQL keeps them. Any number but 0 and 1 is refused either way.
  if (source.kind === "integer" && target.kind === "boolean") return true;
  if (/integer|bigint/.test(source.kind)) return /integer|bigint|decimal/.test(target.kind) && (target.scale ?? 0) >= 0;
  if (target.kind === "text" && target.hasNoBlank && !source.hasNoBlank) return false;
  const keepsDigits = (source.scale ?? Number.POSITIVE_INFINITY) <= (target.scale ?? Number.POSITIVE_INFINITY);
  const isAsWide = source.width === target.width && (source.isSingle || !target.isSingle);
  return source.kind === (target.kind === "array" ? "text" : target.kind) && keepsDigits && isAsWide;
}

function checkEngine({ name, sqlName, engineWithoutTransactions: engine }: Table): void {
  if (!engine) return;
  throw new Refusal("invalid", `The table ${name} uses the ${engine} engine, which cannot undo a failed load.`, {
    fix: `Run: ALTER TABLE ${sqlName} ENGINE = InnoDB`,
  });
}

/** PostgreSQL refuses COPY under a policy, and a replace would leave the rows that the policy hides. */
function checkNoRowSecurity({ name, hasRowSecurity }: Table): void {
  if (!hasRowSecurity) return;
  throw new Refusal(
    "forbidden",
    `Row-level security on ${name} applies to this account, so it can only upsert there.`,
    {
      fix: 'Load it as an account with BYPASSRLS, or use mode "upsert".',
    },
  );
}

function keyOf(table: Table, names: string[]): string[] {
  const key = names.map((name) => columnNamed(table, name).name);
  if (table.keys.some((index) => index.length === key.length && index.every((name) => key.includes(name)))) return key;
  throw new Refusal("invalid", `The table "${table.name}" has no unique index on exactly (${key.join(", ")}).`, {
    fix: "Create one, or change key.",
  });
}
