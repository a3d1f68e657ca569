// The record of appends to tables: a table of ours in the same schema, written in the load's transaction.

import { allRows, type NodeJob, type Session, type Table } from "../../../../extend.ts";
import { type AppendRecord, appendIds } from "../appends.ts";
import type { SyncOutput } from "../declare.ts";
import { createOwnTable, ownTableName } from "./own-tables.ts";

const NAME = "tidegate_appends";

export function recordsName(session: Session, table: Table | string): string {
  return ownTableName(session, NAME, table);
}

export function createRecords(session: Session, table: Table | string): Promise<void> {
  return createOwnTable(session, recordsName(session, table), {
    columns:
      "load_id char(32), attempts_id char(32), run_id text not null, about text not null, output text not null, primary key (load_id, attempts_id)",
    purpose: "An append is recorded",
    privileges: "SELECT and INSERT",
  });
}

export async function earlierAppends(session: Session, table: Table, job: NodeJob): Promise<AppendRecord[]> {
  const { loadId } = appendIds(job, table.sqlName);
  await session.lock(`tidegate append ${loadId}`);
  const rows = (await allRows(session, {
    parts: [`select attempts_id, run_id, output from ${recordsName(session, table)} where load_id = `, ""],
    values: [loadId],
  })) as [string, string, string][];
  return rows.map(([attemptsId, runId, output]) => ({ loadId, attemptsId, runId, output: JSON.parse(output) }));
}

export async function recordAppend(session: Session, table: Table, job: NodeJob, output: SyncOutput): Promise<void> {
  const { loadId, attemptsId, runId } = appendIds(job, table.sqlName);
  const about = { project: job.project, task: job.task, node: job.node, period: job.period.key, table: table.name };
  await session.run({
    parts: [`insert into ${recordsName(session, table)} values (`, ",", ",", ",", ",", ")"],
    values: [loadId, attemptsId, runId, about, output],
  });
}
