// What the sweep looks for. Each query reads an index of unfinished work, so its cost does not grow with history.
import type { Sql } from "postgres";

export interface Overdue {
  /** Triggers with a wake older than the grace time. */
  triggers: number[];
  /** Schedules with a firing older than the grace time. */
  schedules: string[];
  limits: boolean;
  deadlines: boolean;
  durations: boolean;
  notices: boolean;
}

export async function overdueWork(sql: Sql, project: string, graceMs: number): Promise<Overdue> {
  const [row] = await sql<[Overdue]>`
    with cutoff as (select now() - ${graceMs}::float8 * interval '1 ms' as at)
    select
      array(select distinct coalesce(base_id, trigger_id) from tidegate.wakes where at < (select at from cutoff)) as triggers,
      array(select schedule from tidegate.cursors where project = ${project} and next_at < (select at from cutoff)) as schedules,
      coalesce((select min(limit_at) from tidegate.runs where project = ${project} and limit_at is not null) <= now(), false) as limits,
      coalesce((select min(check_at) from tidegate.deadlines where project = ${project}) <= now(), false) as deadlines,
      coalesce((select min(check_at) from tidegate.duration_watches where project = ${project}) <= now(), false) as durations,
      exists(select from tidegate.notices where project = ${project} and next_at <= now()) as notices`;
  return row;
}

export async function dueSchedules(sql: Sql, project: string): Promise<string[]> {
  const rows = await sql<
    { schedule: string }[]
  >`select schedule from tidegate.cursors where project = ${project} and next_at <= now()`;
  return rows.map(({ schedule }) => schedule);
}

export interface RunningRun {
  id: string;
  workflowId: string;
  version: string;
  /** The run may have been told to stop. This can be a false alarm, since a parameter of the same name also matches. */
  stopping: boolean;
  /** Its nodes that have an answer, and have not acted on it. */
  answered: string[];
}

/** Runs that have been running for longer than the grace time, in the order of their ids. */
export function runningRuns(
  sql: Sql,
  project: string,
  graceMs: number,
  after: string,
  most: number,
): Promise<RunningRun[]> {
  return sql<RunningRun[]>`
    select id, workflow_id as "workflowId", version, strpos(details::text, '"stop":') > 0 as stopping,
      array(
        select name from tidegate.nodes
        where run_id = runs.id and status = 'ready' and json_typeof(answer) = 'object'
      ) as answered
    from tidegate.runs
    where stage = 'running' and project = ${project} and id > ${after}
      and started_at < now() - ${graceMs}::float8 * interval '1 ms'
    order by id limit ${most}`;
}

/** Running backfills with no run under way. The end of a run normally moves a backfill on, so these need a signal. */
export async function stalledBackfills(sql: Sql, project: string): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from tidegate.backfills
    where status = 'running' and project = ${project} and json_array_length(under_way) = 0`;
  return rows.map(({ id }) => id);
}
