import type { Sql } from "postgres";

/** What each of a project's Temporal Schedules was last set to. `null` is not known. */
export async function scheduleDigests(sql: Sql, project: string): Promise<Map<string, string | null>> {
  const rows = await sql<
    { schedule: string; digest: string | null }[]
  >`select schedule, digest from tidegate.temporal_schedules where project = ${project}`;
  return new Map(rows.map(({ schedule, digest }) => [schedule, digest]));
}

export async function saveScheduleDigest(
  sql: Sql,
  project: string,
  schedule: string,
  digest: string | null,
): Promise<void> {
  await sql`
    insert into tidegate.temporal_schedules (project, schedule, digest) values (${project}, ${schedule}, ${digest})
    on conflict (project, schedule) do update set digest = excluded.digest`;
}

export async function forgetSchedule(sql: Sql, project: string, schedule: string): Promise<void> {
  await sql`delete from tidegate.temporal_schedules where project = ${project} and schedule = ${schedule}`;
}
