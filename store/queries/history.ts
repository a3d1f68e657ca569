// Who did what, and when: the audit log, deploys, and the versions of a task.
import type { Sql } from "postgres";
import type { AuditEntry } from "../../rules/ledger/records.ts";
import type { DeployRecord } from "../declarations.ts";
import { APPENDED } from "../ledger-tables.ts";
import { millisOf, Select } from "./select.ts";

export interface AuditConditions {
  projects?: string[] | undefined;
  /** Only entries that are on one of these tasks, or in one of these projects. */
  within?: { taskIds: number[]; projects: string[] } | undefined;
  subjects?: string[] | undefined;
  onNoTask?: true;
  actor?: string | undefined;
  action?: string | undefined;
  before?: number | undefined;
}

const DEPLOY = `deploys.id, deploys.project, ${millisOf("at")} as at, actor, commit`;

export function auditEntries(
  sql: Sql,
  where: AuditConditions,
  limit: number,
): Promise<(AuditEntry & { seq: number })[]> {
  const { taskIds, projects = [] } = where.within ?? {};
  return new Select<AuditEntry & { seq: number }>(
    `select id::float8 as seq, ${APPENDED.audit.selection()} from tidegate.audit`,
  )
    .where("project = any(?::text[])", where.projects)
    .where("task_id = any(?::int[])", projects.length === 0 ? taskIds : undefined)
    .where("(project = any(?::text[]) or task_id = any(?::int[]))", projects.length > 0 ? projects : undefined, taskIds)
    .where("subject = any(?::text[])", where.subjects)
    .where("task_id is null and ?::boolean", where.onNoTask)
    .where("actor = ?", where.actor)
    .where("action = ?", where.action)
    .where("id < ?::bigint", where.before)
    .rows(sql, "order by id desc", limit);
}

export async function newestAuditEntry(sql: Sql): Promise<string> {
  return (await sql`select coalesce(max(id), 0) as id from tidegate.audit`)[0]?.id;
}

export function deploysOf(
  sql: Sql,
  projects: string[],
  before: number | undefined,
  limit: number,
): Promise<DeployRecord[]> {
  return new Select<DeployRecord>(`select ${DEPLOY} from tidegate.deploys`)
    .where("not members_only and project = any(?::text[])", projects)
    .where("id < ?::bigint", before)
    .rows(sql, "order by id desc", limit);
}

export type StoredVersion = DeployRecord & { version: string; name: string };

/** The deploys that changed a task, or what one of its triggers waits for, newest first. */
export function versionsOf(sql: Sql, project: string, taskId: number, triggerIds: number[]): Promise<StoredVersion[]> {
  return sql.unsafe<StoredVersion[]>(
    `with triggers as (
       select deployed_in, spec, lag(spec) over (partition by key order by deployed_in) as former
       from tidegate.declarations, lateral (select (body->'spec')::jsonb - 'tasks' - 'name' as spec) compared
       where project = $1 and kind = 'trigger' and key = any($3::text[])
     )
     select ${DEPLOY}, task.version, task.body->'spec'->>'name' as name
     from tidegate.declarations task join tidegate.deploys
       on deploys.id >= task.deployed_in and (task.replaced_in is null or deploys.id < task.replaced_in)
     where task.project = $1 and task.kind = 'task' and task.key = $2 and task.body->>'removed' = 'false'
       and (deploys.id = task.deployed_in
         or deploys.id in (select deployed_in from triggers where spec is distinct from former))
     order by deploys.id desc`,
    [project, String(taskId), triggerIds.map(String)],
  );
}
