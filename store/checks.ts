// What checks found: one result for each node of each run.
import type { Sql } from "postgres";
import { parseRunId } from "../rules/ledger/ids.ts";
import type { CheckResult } from "../rules/nodes/check-result.ts";
import type { NodeKey } from "./node-data.ts";
import { isWhole } from "./queries/runs.ts";

/** How far back earlier values are sought, so that a new check on an old task does not read all of its runs. */
const MAX_RUNS_SEARCHED = 2000;

export interface PeriodCheck extends Omit<CheckResult, "rows"> {
  node: string;
  period: string;
  runId: string;
}

/** Stores nothing if the node has been handed to another worker since `lease`. */
export async function saveCheck(sql: Sql, { runId, node }: NodeKey, lease: number, result: CheckResult): Promise<void> {
  const { status, value, summary, rows } = result;
  await sql`
    insert into tidegate.checks (run_id, node, status, value, summary, rows)
    select ${runId}, ${node}, ${status}, ${value}::float8, ${summary}, ${JSON.stringify(rows)}::text::json
    where exists (select from tidegate.nodes where run_id = ${runId} and name = ${node} and lease = ${lease})
    on conflict (run_id, node) do update
    set status = excluded.status, value = excluded.value, summary = excluded.summary, rows = excluded.rows`;
}

/**
 * A check's newest value in each of the periods before a run's, newest first. One that blocked counts only if its
 * period has since succeeded, or a feed that stays broken would become the norm.
 */
export async function recentCheckValues(sql: Sql, { runId, node }: NodeKey, periods: number): Promise<number[]> {
  const { taskId, period, number } = parseRunId(runId) as NonNullable<ReturnType<typeof parseRunId>>;
  const rows = await sql<{ value: number }[]>`
    with earlier as (
      select id, period, period_start, number,
        first_value(status) over (partition by period_start, period order by number desc) as state
      from (
        select * from tidegate.runs where task_id = ${taskId} and ${sql.unsafe(isWhole("runs"))} and period_start < (
          select period_start from tidegate.runs where (task_id, period, number) = (${taskId}, ${period}, ${number})
        )
        order by period_start desc, period desc, number desc limit ${MAX_RUNS_SEARCHED}
      ) runs
    )
    select value from (
      select distinct on (period_start, period) period_start, state, checks.status, value
      from earlier join tidegate.checks on run_id = id collate "C" and node = ${node}
      order by period_start, period, number desc
    ) newest
    where value is not null and (status <> 'failed' or state = 'succeeded')
    order by period_start desc limit ${periods}`;
  return rows.map(({ value }) => value);
}

/** By node. A node that was kept from an earlier run has that run's result. */
export async function checksOfRun(sql: Sql, runId: string): Promise<Map<string, CheckResult>> {
  const found = await sql<({ node: string } & CheckResult)[]>`
    select node, checks.status, value, summary, rows from tidegate.nodes
    join tidegate.checks on checks.run_id = coalesce(kept_from, nodes.run_id) collate "C" and node = name
    where nodes.run_id = ${runId}`;
  return new Map(found.map(({ node, ...result }) => [node, result]));
}

/** The newest result of each check in each of a task's last periods that ran, newest period first. */
export function checkHistory(sql: Sql, taskId: number, periods: number): Promise<PeriodCheck[]> {
  return sql<PeriodCheck[]>`
    select distinct on (node, period_start, period) node, period, id as "runId", checks.status, value, summary
    from tidegate.runs join tidegate.checks on run_id = id collate "C"
    where task_id = ${taskId} and ${sql.unsafe(isWhole("runs"))} and period_start >= (
      select min(period_start) from (
        select distinct period_start from tidegate.runs where task_id = ${taskId} and started_at is not null
        order by period_start desc limit ${periods}
      ) shown
    )
    order by node, period_start desc, period desc, number desc`;
}
