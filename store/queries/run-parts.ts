// What a run's nodes left behind.
import type { Sql } from "postgres";
import type { NodeRun } from "../../rules/ledger/records.ts";
import type { Json, LogLevel } from "../../rules/manifest.ts";
import { prepared } from "../columns.ts";
import { TABLES } from "../ledger-tables.ts";
import type { LogLine, StoredDirtyRow } from "../node-data.ts";
import { millisOf, Select } from "./select.ts";

type Numbered<Row> = Omit<Row, "runId"> & { seq: number };

interface Slice {
  runId: string;
  node?: string | undefined;
  after: number;
  limit: number;
}

/** A node that was kept from an earlier run has that run's statistics. */
export function nodesOf(sql: Sql, runId: string): Promise<(NodeRun & { statistics: Json })[]> {
  return prepared<NodeRun & { statistics: Json }>(
    sql,
    `select ${TABLES.nodes.shape.selection()}, (
       select statistics from tidegate.statistics kept
       where kept.run_id = coalesce(nodes.kept_from, nodes.run_id) collate "C" and kept.node = nodes.name
     ) from tidegate.nodes where run_id = $1`,
    runId,
  );
}

export function logLines(
  sql: Sql,
  slice: Slice & { item?: string | undefined },
  levels: LogLevel[],
): Promise<Numbered<LogLine>[]> {
  return sliceOf<LogLine>(`${millisOf("at")} as at, level, message from tidegate.logs`, slice)
    .where("level = any(?::text[])", levels)
    .where("item = ?", slice.item)
    .rows(sql, "order by part.seq", slice.limit);
}

export function dirtyRows(sql: Sql, slice: Slice): Promise<Numbered<StoredDirtyRow>[]> {
  return sliceOf<StoredDirtyRow>('line::float8, reason, "row" from tidegate.dirty_rows', slice).rows(
    sql,
    "order by part.seq",
    slice.limit,
  );
}

function sliceOf<Row>(columnsAndTable: string, { runId, node, after }: Slice): Select<Numbered<Row>> {
  return new Select<Numbered<Row>>(`select seq::float8, node, attempt, ${columnsAndTable} part`)
    .where("run_id = ? and seq > ?::bigint", runId, after)
    .where("node = ?", node);
}
