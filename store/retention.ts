// Finding and removing old rows, a bounded number at a time and always through an index.
import type { PendingQuery, Row, Sql } from "postgres";
import { runId } from "../rules/ledger/ids.ts";
import type { Run } from "../rules/ledger/records.ts";
import type { Queryable } from "./columns.ts";

const PERIODS_AT_ONCE = 100;
const RUNS_AT_ONCE = 200;
const ROWS_AT_ONCE = 5000;
/** What is kept only as long as logs are. */
const BULKY_TABLES = ["logs", "dirty_rows", "loop_items", "item_states"];

export interface OldPeriod {
  period: string;
  start: Date;
  /** How many runs or occurrences it has. */
  records: number;
  /** All of them ended, or were received, before the cutoff. */
  isOld: boolean;
}

/** The first periods of a task, or of an event, that start before the cutoff: from `from` on, if that is given. */
export function oldPeriods(sql: Sql, subject: number | string, cutoff: Date, from?: OldPeriod): Promise<OldPeriod[]> {
  const [table, owner, time] =
    typeof subject === "number" ? ["runs", "task_id", "ended_at"] : ["occurrences", "event", "received_at"];
  return sql.unsafe<OldPeriod[]>(
    `select period, period_start as start, count(*)::int as records, bool_and(coalesce(${time} < $2, false)) as "isOld"
     from tidegate.${table}
     where ${owner} = $1 and period_start < $2 and (period_start, period) >= (coalesce($3::timestamptz, '-infinity'), $4)
     group by period_start, period order by period_start, period limit ${PERIODS_AT_ONCE}`,
    [subject, cutoff, from?.start ?? null, from?.period ?? ""],
  );
}

/** Removes what belongs to runs that the same transaction is about to remove. */
export function removingPartsOf(sql: Queryable, runs: Run[]): PendingQuery<Row[]>[] {
  if (runs.length === 0) return [];
  const ids = runs.map(runId);
  // A release that was recorded again is named by the earlier one and a suffix.
  const releases = runs.flatMap(
    ({ releaseId }) => releaseId?.split("+").map((_, index, parts) => parts.slice(0, index + 1).join("+")) ?? [],
  );
  return [
    ...["nodes", "outputs", "statistics", "checks", ...BULKY_TABLES].map((table) =>
      sql.unsafe<Row[]>(`delete from tidegate.${table} where run_id = any($1::text[])`, [ids]),
    ),
    sql`
      delete from tidegate.releases where release_id = any(array(
        select wanted from unnest(${[...new Set(releases)]}::text[]) wanted
        where not exists (select from tidegate.runs where release_id = wanted and id <> all(${ids}::text[]))
      ))`,
  ];
}

/** Removes some logs, dirty rows, sample rows and loop items of runs that ended before the cutoff. False once none are left. */
export async function trimRuns(sql: Sql, project: string, cutoff: Date): Promise<boolean> {
  const untrimmed = sql`project = ${project} and ended_at < ${cutoff} and not trimmed`;
  const runs = await sql<{ id: string; endedAt: string }[]>`
    select id, ended_at::text as "endedAt" from tidegate.runs where ${untrimmed} order by ended_at limit ${RUNS_AT_ONCE}`;
  const last = runs.at(-1);
  if (!last) return false;
  const ids = runs.map(({ id }) => id);
  for (const table of BULKY_TABLES) {
    if (await removeSome(sql, table, sql`run_id = any(${ids}::text[])`)) return true;
  }
  await sql`update tidegate.checks set rows = '[]' where run_id = any(${ids}::text[]) and rows::text <> '[]'`;
  // A row that a transition is writing is left for later, so that the two cannot deadlock.
  await sql`
    update tidegate.runs set trimmed = true where ctid = any(array(
      select ctid from tidegate.runs
      where ${untrimmed} and ended_at <= ${last.endedAt}::text::timestamptz and id = any(${ids}::text[])
      for update skip locked
    ))`;
  return true;
}

/** Removes only notices that were sent or given up. */
export function removeNotices(sql: Sql, project: string, cutoff: Date): Promise<boolean> {
  return removeSome(sql, "notices", sql`project = ${project} and next_at is null and created_at < ${cutoff}`);
}

/** Removes the incidents of periods that never recovered. */
export function removeIncidents(sql: Sql, project: string, cutoff: Date): Promise<boolean> {
  return removeSome(sql, "incidents", sql`project = ${project} and opened_at < ${cutoff}`);
}

/**
 * A poll's receipts are kept, since only they stop it from sending a finding again. So are those of a running node,
 * which may repeat a send.
 */
export function removeReceipts(sql: Sql, cutoff: Date): Promise<boolean> {
  const firstStart = sql`select min(started_at) from tidegate.runs where stage = 'running'`;
  return removeSome(sql, "receipts", sql`key not like 'poll %' and created_at < least(${cutoff}, (${firstStart}))`);
}

/** Says whether there may be more. */
async function removeSome(sql: Sql, name: string, where: PendingQuery<Row[]>): Promise<boolean> {
  const table = sql.unsafe(`tidegate.${name}`);
  const { count } = await sql`
    delete from ${table} where ctid = any(array(
      select ctid from ${table} where ${where} limit ${ROWS_AT_ONCE} for update skip locked
    ))`;
  return count === ROWS_AT_ONCE;
}
