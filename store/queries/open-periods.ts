// What still needs attention. Each query's work grows with what is open or recent, and not with history.
import type { Sql } from "postgres";
import type { Run } from "../../rules/ledger/records.ts";
import type { Period } from "../../rules/time/period.ts";
import { TABLES } from "../ledger-tables.ts";
import { isWhole } from "./runs.ts";
import { millisOf } from "./select.ts";

/** `total` counts those beyond the limit too. */
type Counted<Row> = Row & { total: number };

/** Runs that have not started. Each task's oldest comes first, so that no task's backlog crowds out another's. */
export function unstartedRuns(sql: Sql, taskIds: number[] | undefined, limit: number): Promise<Run[]> {
  return sql.unsafe<Run[]>(
    `select ${TABLES.runs.shape.selection()} from (
       select task_id, period, number, row_number() over (partition by task_id order by period_start, number) as place
       from tidegate.runs
       where stage is not null and stage <> 'running' and ($1::int[] is null or task_id = any($1))
       order by place, period_start, task_id limit $2
     ) chosen join tidegate.runs using (task_id, period, number)
     order by place, runs.period_start, task_id`,
    [taskIds ?? null, limit],
  );
}

/** Running runs with a node that waits. Those that ask a person come first, and then the longest waits. */
export function runsWithWaits(sql: Sql, taskIds: number[] | undefined, limit: number): Promise<Counted<Run>[]> {
  return sql.unsafe<Counted<Run>[]>(
    `select ${TABLES.runs.shape.selection()}, count(*) over ()::int as total
     from tidegate.runs, lateral (
       select bool_or(wait->'question' is not null) as is_asking from tidegate.nodes
       where run_id = runs.id and status in ('ready', 'running') and json_typeof(wait) = 'object'
     ) waits
     where stage = 'running' and is_asking is not null and ($1::int[] is null or task_id = any($1))
     order by is_asking desc, started_at, id limit $2`,
    [taskIds ?? null, limit],
  );
}

/** Periods that some input has woken, and that have no run. They come in the order of `unstartedRuns`. */
export function unfiredPeriods(
  sql: Sql,
  members: { triggerId: number; taskId: number }[],
  limit: number,
): Promise<Counted<Period & { taskId: number }>[]> {
  return sql.unsafe<Counted<Period & { taskId: number }>[]>(
    `select task_id as "taskId", period as key, ${millisOf("period_start")} as start, ${millisOf("period_end")} as "end",
       count(*) over ()::int as total
     from (
       select distinct task_id, period, period_start, period_end
       from tidegate.judgments join unnest($1::int[], $2::int[]) member (trigger_id, task_id) using (trigger_id)
       where state = 'open' and outcome is null and not exists (
         select from tidegate.runs run
         where run.task_id = member.task_id and run.period = judgments.period and ${isWhole("run")} offset 0
       )
     ) unfired
     order by row_number() over (partition by task_id order by period_start), period_start, task_id limit $3`,
    [members.map(({ triggerId }) => triggerId), members.map(({ taskId }) => taskId), limit],
  );
}

export interface RecordedPeriods {
  taskId: number;
  /** The start of the last period that succeeded, was skipped, or was removed by retention. */
  settledThrough: number | null;
  /** Keys of periods that have a run. A settled period needs no further run, and an unsettled one does. */
  settled: string[];
  unsettled: string[];
}

/** Each task's periods from `from` on, and earlier ones that have an unfinished run. */
export function recordedPeriods(sql: Sql, tasks: { id: number; from: number }[]): Promise<RecordedPeriods[]> {
  // As for deadline alerts, a run that was fired ahead of its period and has since gone stale settles nothing.
  const succeeded = `status = 'succeeded' and not (stale and created_at < period_start)`;
  return sql.unsafe<RecordedPeriods[]>(
    `select wanted.id as "taskId", ${millisOf("last.start")} as "settledThrough", keys.*
     from unnest($1::int[], $2::float8[]) wanted (id, start), lateral (
       select greatest(
         (select period_start from tidegate.runs run
          where task_id = wanted.id and coalesce((${succeeded} or status = 'skipped') and ${isWhole("run")}, false)
          order by period_start desc limit 1),
         (select through from tidegate.horizons where subject = wanted.id::text)
       ) as start
     ) last, lateral (
       select coalesce(json_agg(period) filter (where is_settled), '[]') as settled,
         coalesce(json_agg(period) filter (where not is_settled), '[]') as unsettled
       from (
         select period from tidegate.runs
         where task_id = wanted.id and period_start >= least(to_timestamp(wanted.start / 1000), coalesce(last.start, 'epoch'))
         union
         select period from tidegate.runs where task_id = wanted.id and stage = any($3::text[])
       ) recent, lateral (
         select bool_or(${succeeded}) or (array_agg(status order by number desc))[1] = 'skipped' as is_settled
         from tidegate.runs run where task_id = wanted.id and run.period = recent.period and ${isWhole("run")}
       ) state
     ) keys`,
    [
      tasks.map(({ id }) => id),
      tasks.map(({ from }) => from),
      ["inputs", "previous", "paused", "serial", "parallel", "backfill", "running"],
    ],
  );
}
