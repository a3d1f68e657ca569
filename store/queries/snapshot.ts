import type { Sql } from "postgres";

/**
 * Runs queries on one snapshot, so that counts agree with lists. JIT is off: the planner's guess of how many rows are
 * recent grows with history, and it would spend most of a second compiling a query that takes 10 ms.
 */
export function onSnapshot<Result>(sql: Sql, read: (sql: Sql) => Promise<Result>): Promise<Result> {
  return sql.begin("isolation level repeatable read read only", async (transaction) => {
    await transaction`set local jit = off`;
    return read(transaction as unknown as Sql);
  }) as Promise<Result>;
}
