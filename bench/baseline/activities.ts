import type { Sql } from "postgres";
import { mark } from "../mark.ts";

export interface Activities {
  recordStart(task: string, period: string): Promise<void>;
  recordEnd(task: string, period: string, status: string): Promise<void>;
  node(task: string, node: string, period: string): Promise<void>;
}

export function createActivities(sql: Sql): Activities {
  return {
    async recordStart(task, period) {
      await sql`insert into runs (task, period) values (${task}, ${period}) on conflict do nothing`;
    },
    async recordEnd(task, period, status) {
      await sql`update runs set status = ${status}, ended_at = now() where task = ${task} and period = ${period}`;
    },
    node: async (task, node, period) => mark(task, node, period),
  };
}
