// Lists of the ledger's smaller records, in orders that the rules have no index for.
import type { Sql } from "postgres";
import type { Backfill, EventOverride, Occurrence, TaskOverride } from "../../rules/ledger/records.ts";
import { prepared } from "../columns.ts";
import { TABLES } from "../ledger-tables.ts";
import { Select, TIME } from "./select.ts";

export async function taskOverrides(sql: Sql): Promise<Map<number, TaskOverride>> {
  const { shape } = TABLES.taskOverrides;
  const rows = await prepared<TaskOverride>(sql, `select ${shape.selection()} from ${shape.table}`);
  return new Map(rows.map((row) => [row.taskId, row]));
}

export function findBackfills(
  sql: Sql,
  where: { taskIds: number[] | undefined; status: string | undefined; before: [number, string] | undefined },
  limit: number,
): Promise<Backfill[]> {
  return new Select<Backfill>(`select ${TABLES.backfills.shape.selection()} from tidegate.backfills`)
    .where("task_id = any(?::int[])", where.taskIds)
    .where("status = ?", where.status)
    .where(`(created_at, id) < (${TIME}, ?)`, where.before?.[0], where.before?.[1])
    .rows(sql, "order by created_at desc, id desc", limit);
}

export function findOccurrences(
  sql: Sql,
  where: { events: string[]; period: string | undefined; before: [number, string, number, string] | undefined },
  limit: number,
): Promise<(Occurrence & { renewed: boolean })[]> {
  const [at, period, number, event] = where.before ?? [];
  return new Select<Occurrence & { renewed: boolean }>(
    `select ${TABLES.occurrences.shape.selection()}, (
       select max(number) from tidegate.occurrences later where later.event = own.event and later.period = own.period
     ) > number as renewed
     from tidegate.occurrences own`,
  )
    .where(
      where.events.length === 1 ? "event = ?" : "event = any(?::text[])",
      where.events.length === 1 ? where.events[0] : where.events,
    )
    .where("period = ?", where.period)
    .where(`(period_start, period, number, event) < (${TIME}, ?, ?::bigint, ?)`, at, period, number, event)
    .rows(sql, "order by period_start desc, period desc, number desc, event desc", limit);
}

export async function eventOverrides(sql: Sql): Promise<Map<string, EventOverride>> {
  const { shape } = TABLES.eventOverrides;
  const rows = await prepared<EventOverride>(sql, `select ${shape.selection()} from ${shape.table}`);
  return new Map(rows.map((row) => [row.event, row]));
}
