// The record of appends to tables: a table of ours in the same schema, written in the load's transaction.

import { allRows, type NodeJob, Refusal, type Session, type Table } from "../../../../extend.ts";
import { type AppendRecord, appendIds } from "../appends.ts";
import type { SyncOutput } from "../declare.ts";

const NAME = "tidegate_appends";

export function recordsName(table: Table): string {
  return `${table.sqlSchema}.${NAME}`;
}

/** Call it outside a transaction: in MySQL, creating a table commits. */
export async function createRecords(session: Session, table: Table): Promise<void> {
  const exists = (): Promise<boolean> =>
    session.run(`select 1 from ${recordsName(table)} where false`).then(
      () => true,
      () => false,
    );
  // Asking first spares users who may not create tables; asking again forgives a race with another load.
  if (await exists()) return;
  const create =
    `create table if not exists ${recordsName(table)} (load_id char(32), attempts_id char(32), run_id text not null, about text not null, output text not null, primary key (load_id, attempts_id)) ${session.dialect.tableOptions}`.trim();
  await session.run(create).catch(async (error: Error) => {
    if (await exists()) return;
    throw new Refusal(
      "forbidden",
      `An append is recorded in ${recordsName(table)}, which cannot be used: ${error.message}.`,
      {
        fix: `Have its owner grant SELECT and INSERT on it, after running: ${create}`,
      },
    );
  });
}

export async function earlierAppends(session: Session, table: Table, job: NodeJob): Promise<AppendRecord[]> {
  const { loadId } = appendIds(job, table.sqlName);
  await session.lock(`tidegate append ${loadId}`);
  const rows = (await allRows(session, {
    parts: [`select attempts_id, run_id, output from ${recordsName(table)} where load_id = `, ""],
    values: [loadId],
  })) as [string, string, string][];
  return rows.map(([attemptsId, runId, output]) => ({ loadId, attemptsId, runId, output: JSON.parse(output) }));
}

export async function recordAppend(session: Session, table: Table, job: NodeJob, output: SyncOutput): Promise<void> {
  const { loadId, attemptsId, runId } = appendIds(job, table.sqlName);
  const about = { project: job.project, task: job.task, node: job.node, period: job.period.key, table: table.name };
  await session.run({
    parts: [`insert into ${recordsName(table)} values (`, ",", ",", ",", ",", ")"],
    values: [loadId, attemptsId, runId, about, output],
  });
}
