import type { Sql } from "postgres";
import type { Cause, Run, Status } from "../../rules/ledger/records.ts";
import { TABLES } from "../ledger-tables.ts";
import { millisOf, Select, TIME } from "./select.ts";

export type ListedRun = Run & { seq: number };

export const FAILURES: Status[] = ["failed", "terminated"];

export interface RunConditions {
  taskIds?: number[] | undefined;
  /** Keys, compared as text. A day's key comes before, and as `through` includes, those of its hours and minutes. */
  period?: string | undefined;
  from?: string | undefined;
  through?: string | undefined;
  status?: Status[] | undefined;
  cause?: Cause[] | undefined;
  createdFrom?: number | undefined;
  createdTo?: number | undefined;
  endedFrom?: number | undefined;
  stale?: boolean | undefined;
  newest?: boolean | undefined;
  /** Neither replaced nor partial. It differs from `newest` for a queue, where one period has a run for each occurrence. */
  current?: boolean | undefined;
  backfill?: string | undefined;
}

export type RunKey = [at: number, period: string, number: number];

const COLUMNS = `${TABLES.runs.shape.selection()}, seq::float8 as seq`;
const RUNS = `select ${COLUMNS} from tidegate.runs run`;
export const UNFINISHED: Status[] = ["waiting", "paused", "queued", "running"];
/** A row's `changed_at` can be the start of its transaction, which is a little before the times in it. */
const CHANGED_SINCE = `changed_at >= ${TIME} - interval '1 minute'`;

/** PostgreSQL reads no field of a JSON text that holds an escaped NUL or half a surrogate pair, as parameters may. */
function detail(alias: string, key: keyof Run["details"]): string {
  return String.raw`case when ${alias}.details::text like '%"${key}"%'
    then regexp_replace(${alias}.details::text, '\\u[0d]...', '\\u0020', 'g')::json->>'${key}' end`;
}

/** It is not a run that stops at one node or was made aside, which never counts as its period's state. */
export function isWhole(alias: string): string {
  return `(${detail(alias, "until")} is null and ${detail(alias, "aside")} is null)`;
}

const IN_SAME_PERIOD =
  "select from tidegate.runs other where other.task_id = run.task_id and other.period = run.period";
// A queue's next run is for another occurrence, and so replaces nothing.
const IS_REPLACED = `case
  when ${detail("run", "aside")} is not null then ${detail("run", "retriedAs")} is not null
  when not exists (${IN_SAME_PERIOD} and other.number > run.number and ${isWhole("other")} offset 0) then false
  when not exists (${IN_SAME_PERIOD} and other.cause = 'queue' offset 0) then true
  else ${detail("run", "retriedAs")} is not null
    or exists (${IN_SAME_PERIOD} and other.number > run.number and other.cause = 'mark-success'
      and coalesce((${detail("other", "marks")})::int, run.number) = run.number offset 0) end`;
const IS_CURRENT = `coalesce(${isWhole("run")} and not ${IS_REPLACED}, false)`;

// Without `coalesce` the planner expects almost no run to pass, and sorts all of a task's rather than read them in order.
export const IS_STATE = `coalesce(${isWhole("run")} and not exists (
  select from tidegate.runs later
  where later.task_id = run.task_id and later.period = run.period and later.number > run.number
    and ${isWhole("later")}
  offset 0), false)`;

/** One task's runs go by period, and several tasks' by creation: each order has its index. */
export function runKey({ taskIds }: RunConditions, run: ListedRun): RunKey {
  return taskIds?.length === 1 ? [run.periodStart, run.period, run.number] : [run.createdAt, "", run.seq];
}

export function findRuns(
  sql: Sql,
  conditions: RunConditions,
  { order, after, limit }: { order: "asc" | "desc"; after?: RunKey | undefined; limit: number },
): Promise<ListedRun[]> {
  const { taskIds, status, through, newest, current } = conditions;
  const select = new Select<ListedRun>(RUNS)
    .where("period = ?", conditions.period)
    .where("period >= ?", conditions.from)
    .where("period < ?", through && `${through}~`)
    .where("status = any(?::text[])", status)
    .where("cause = any(?::text[])", conditions.cause)
    .where(`created_at >= ${TIME}`, conditions.createdFrom)
    .where(`created_at <= ${TIME}`, conditions.createdTo)
    .where(`ended_at >= ${TIME} and ${CHANGED_SINCE}`, conditions.endedFrom, conditions.endedFrom)
    .where("stale = ?::boolean", conditions.stale)
    .where(`${detail("run", "backfill")} = ?`, conditions.backfill);
  if (status?.every((each) => UNFINISHED.includes(each))) select.where("stage is not null");
  if (newest !== undefined) select.where(newest ? IS_STATE : `not (${IS_STATE})`);
  if (current !== undefined) select.where(current ? IS_CURRENT : `not (${IS_CURRENT})`);

  const past = order === "desc" ? "<" : ">";
  const ordered = (...columns: string[]): Promise<ListedRun[]> =>
    select.rows(sql, `order by ${columns.map((column) => `run.${column} ${order}`).join(", ")}`, limit);
  if (taskIds?.length === 1) {
    select.where("task_id = ?", taskIds[0]);
    if (after) select.where(`(period_start, period, number) ${past} (${TIME}, ?, ?::bigint)`, ...after);
    return ordered("period_start", "period", "number");
  }
  select.where("task_id = any(?::int[])", taskIds);
  if (after) select.where(`(created_at, run.seq) ${past} (${TIME}, ?::bigint)`, after[0], after[2]);
  // An order that no index has makes the planner look periods or recent ends up, rather than walk through all history.
  const bounded = conditions.period ?? conditions.endedFrom ?? (conditions.from && through);
  return ordered(bounded ? "created_at + interval '0'" : "created_at", "seq");
}

/** The newest run of each task's highest period, other than those made aside. */
export function lastRuns(sql: Sql, taskIds: number[]): Promise<ListedRun[]> {
  return sql.unsafe<ListedRun[]>(
    `select last.* from unnest($1::int[]) wanted (id), lateral (
       ${RUNS} where task_id = wanted.id and coalesce(${detail("run", "aside")} is null, false)
       order by period_start desc, period desc, number desc limit 1
     ) last`,
    [taskIds],
  );
}

/** The ids of those among some runs that a later run has replaced. */
export async function replacedAmong(sql: Sql, runs: Run[]): Promise<Set<string>> {
  const rows = await sql.unsafe<{ id: string }[]>(
    `select id from unnest($1::int[], $2::text[], $3::int[]) wanted (task, key, place), lateral (
       select id from tidegate.runs run
       where task_id = task and period = key collate "C" and number = place and ${IS_REPLACED} offset 0
     ) replaced`,
    [runs.map(({ taskId }) => taskId), runs.map(({ period }) => period), runs.map(({ number }) => number)],
  );
  return new Set(rows.map(({ id }) => id));
}

/** The runs that each of some runs or occurrences released. */
export function runsReleasedBy(sql: Sql, inputs: string[], mostEach: number): Promise<(Run & { input: string })[]> {
  return sql.unsafe<(Run & { input: string })[]>(
    `select wanted.input, released.* from unnest($1::text[]) wanted (input), lateral (
       select ${COLUMNS} from tidegate.releases join tidegate.runs using (release_id)
       where releases.input = wanted.input collate "C" order by runs.seq limit $2
     ) released`,
    [inputs, mostEach],
  );
}

/** Unfinished runs, and those that ended from `since` on, without failures that have been replaced. */
export async function countRuns(sql: Sql, taskIds: number[] | undefined, since: number): Promise<Map<Status, number>> {
  const counting = (): Select<{ status: Status; count: number }> =>
    new Select<{ status: Status; count: number }>("select status, count(*)::int from tidegate.runs run").where(
      "task_id = any(?::int[])",
      taskIds,
    );
  const counts = await Promise.all(
    [
      counting().where("stage is not null"),
      counting()
        .where(`ended_at >= ${TIME} and ${CHANGED_SINCE}`, since, since)
        .where(`status <> all(?::text[]) or ${IS_CURRENT}`, FAILURES),
    ].map((select) => select.rows(sql, "group by status", 100)),
  );
  return new Map(counts.flat().map(({ status, count }) => [status, count]));
}

/** Periods that count as succeeded, on an input that has since been replaced. */
export async function countStale(sql: Sql, taskIds: number[] | undefined): Promise<number> {
  const [row] = await new Select<{ count: number }>("select count(*)::int from tidegate.runs run")
    .where("task_id = any(?::int[])", taskIds)
    .where(`stale and status = 'succeeded' and ${IS_CURRENT}`)
    .rows(sql, "", 1);
  return row?.count ?? 0;
}

export type WarnedRun = Run & { warnings: { node: string; summary: string }[]; total: number };

/** Runs that still stand, and in which a check warned: those under way, and those that ended from `since` on. */
export function warnedRuns(
  sql: Sql,
  taskIds: number[] | undefined,
  since: number,
  limit: number,
): Promise<WarnedRun[]> {
  // A check that a retry kept has its result in the earlier run.
  const head = `select ${COLUMNS}, warnings, (count(*) over ())::int as total from tidegate.runs run, lateral (
    select json_agg(json_build_object('node', node, 'summary', summary) order by node) as warnings from (
      select node, summary from tidegate.checks where run_id = run.id collate "C" and checks.status = 'warned'
      union all
      select node, summary from tidegate.nodes join tidegate.checks on checks.run_id = kept_from collate "C" and node = name
      where run.cause = 'retry' and nodes.run_id = run.id collate "C" and checks.status = 'warned'
    ) warned
  ) found`;
  return new Select<WarnedRun>(head)
    .where("task_id = any(?::int[])", taskIds)
    .where(`stage is not null or (ended_at >= ${TIME} and ${CHANGED_SINCE})`, since, since)
    .where(`case when warnings is null then false else ${IS_CURRENT} end`)
    .rows(sql, "order by run.created_at + interval '0' desc, run.seq desc", limit);
}

/** Most recently changed first. */
export function runsChangedWithin(sql: Sql, ms: number, limit: number): Promise<(Run & { changedAt: number })[]> {
  return new Select<Run & { changedAt: number }>(
    `select ${COLUMNS}, ${millisOf("changed_at")} as "changedAt" from tidegate.runs`,
  )
    .where("changed_at > now() - ?::float8 * interval '1 ms'", ms)
    .rows(sql, "order by changed_at desc", limit);
}
