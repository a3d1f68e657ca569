// What is on record over many partitions of a task, without loading a run of each.
import type { Sql } from "postgres";
import type { Run } from "../../rules/ledger/records.ts";
import { TABLES } from "../ledger-tables.ts";
import { IS_STATE } from "./runs.ts";

/** One of the runs of a period that stand alike, and how many there are. */
export type RunTally = Run & { count: number };

export function tallyStates(sql: Sql, taskIds: number[], periods: string[]): Promise<RunTally[]> {
  return sql.unsafe<RunTally[]>(
    `select ${TABLES.runs.shape.selection()}, count from (
       select period, min(array[task_id, number]) as sample, count(*)::int from tidegate.runs run
       where task_id = any($1::int[]) and period = any($2::text[]) and ${IS_STATE}
       group by period, status, stale, dry
     ) tally (key, sample, count)
     join tidegate.runs on (task_id, period, number) = (sample[1], key, sample[2])`,
    [taskIds, periods],
  );
}

/** The highest period that any of the tasks has a run for. */
export async function highestPeriod(sql: Sql, taskIds: number[]): Promise<string | undefined> {
  const [row] = await sql.unsafe<{ period: string }[]>(
    `select period from unnest($1::int[]) wanted (id), lateral (
       select period, period_start from tidegate.runs where task_id = wanted.id order by period_start desc limit 1
     ) last order by period_start desc limit 1`,
    [taskIds],
  );
  return row?.period;
}

/** Those of the tasks that have succeeded for each of the periods, and are not stale, by period. */
export function succeededIn(
  sql: Sql,
  taskIds: number[],
  periods: string[],
): Promise<{ period: string; ids: number[] }[]> {
  return sql.unsafe(
    `select period, array_agg(task_id) as ids from tidegate.runs run
     where task_id = any($1::int[]) and period = any($2::text[]) and status = 'succeeded' and not stale and ${IS_STATE}
     group by period`,
    [taskIds, periods],
  );
}
