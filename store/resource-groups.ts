import type { Sql } from "postgres";

/** The resource groups that operators have moved tasks to. */
export async function overriddenResourceGroups(sql: Sql): Promise<string[]> {
  const rows = await sql<
    { name: string }[]
  >`select distinct resource_group as name from tidegate.task_overrides where resource_group is not null`;
  return rows.map(({ name }) => name);
}
