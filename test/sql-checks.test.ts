// The checks that a database runs.
import { beforeAll, describe, expect, test } from "vitest";
import type { Connection } from "../index.ts";
import { attemptNode, connectionTo, query } from "./support/data-nodes.ts";
import { createDatabase, startMariaDb } from "./support/servers.ts";

describe.each(["postgres", "mysql"])("%s", (kind) => {
  let connection: Connection;
  beforeAll(async () => {
    const maria = kind === "mysql" ? await startMariaDb() : undefined;
    connection = connectionTo(maria?.url ?? (await createDatabase()));
    const [local, instant] = maria ? ["datetime", "timestamp null"] : ["timestamp", "timestamptz"];
    await query(
      connection,
      `create table orders (id int, day date, amount decimal(8, 2), seen ${local}, sent ${instant});
       insert into orders values
         (1, '2024-03-01', 10.5, '2024-03-01 23:00', '2024-03-01 15:00'), (1, '2024-03-01', -2, null, null),
         (null, '2024-03-01', 1, null, null), (null, '2024-03-01', 1, null, null), (2, '2024-02-29', null, null, null);
       select 1`,
    );
    return () => maria?.stop();
  });
  const check = async (options, circumstances = {}) => {
    const declare = (node) => node.check("n", { connection, ...options });
    const { services, error } = await attemptNode(declare, { day: "2024-03-01", ...circumstances });
    return services.check ?? error.message;
  };
  const ofDay = { table: "orders", where: "day = :period or day is null -- the run's" };

  test("a query for bad rows counts and samples them, and one that measures is held to its limits", async () => {
    const badRows = "select id, amount from orders where amount < :least; -- refunds";
    expect(await check({ badRows, values: { least: 0 } })).toEqual({
      status: "failed",
      value: 1,
      summary: "There is 1 bad row.",
      rows: [{ id: 1, amount: "-2.00" }],
    });
    expect(await check({ badRows, values: { least: 2 }, max: 3 })).toMatchObject({ status: "passed", value: 3 });
    const total = { measure: "select sum(amount) from orders where day = :period", min: 0 };
    expect(await check(total)).toMatchObject({ status: "passed", value: 10.5 });
    expect(await check(total, { day: "2024-03-02" })).toMatchObject({ status: "failed", value: null });
    expect(await check({ measure: "select id from orders", min: 0 })).toContain("several rows");
    expect(await check({ measure: "select ''", min: 0 })).toContain("not a number");
    expect(await check({ measure: "delete from orders", min: 0 })).toMatch(/read.only/i);
  });

  test("the ready-made checks look only at the rows of where", async () => {
    expect(await check({ ...ofDay, notEmpty: true })).toMatchObject({ status: "passed", value: 4 });
    expect(await check({ ...ofDay, notEmpty: true }, { day: "2024-03-02" })).toMatchObject({ status: "failed" });
    expect(await check({ table: "orders", rowCount: true, max: 4 })).toMatchObject({ status: "failed", value: 5 });
    expect(await check({ ...ofDay, unique: "id" })).toMatchObject({ value: 1, rows: [{ id: 1, times_repeated: "2" }] });
    expect(await check({ table: "orders", unique: ["id", "amount"] })).toMatchObject({ status: "passed" });
    expect(await check({ ...ofDay, notNull: "amount" })).toMatchObject({ status: "passed", value: 0 });
    expect(await check({ table: "orders", notNull: ["id", "amount"] })).toMatchObject({ status: "failed", value: 3 });
    expect(await check({ table: "orders", notNull: "idd" })).toContain('has no column "idd"');
  });

  test("fresh counts from the period's end, and does not guess a column's zone", async () => {
    const fresh = (column, more = {}, day = "2024-03-01") =>
      check({ table: "orders", fresh: { column, within: "1h", ...more } }, { day, timeZone: "Asia/Shanghai" });
    expect(await fresh("sent")).toMatchObject({ status: "passed", value: 3600 });
    expect(await fresh("sent", {}, "2024-03-02")).toMatchObject({ status: "failed", value: 25 * 3600 });
    expect(await fresh("day")).toMatchObject({ status: "passed", value: 0 });
    expect(await fresh("day", {}, "2024-03-02")).toMatchObject({ status: "failed", value: 24 * 3600 });
    expect(await fresh("seen")).toContain("Give fresh a timeZone");
    expect(await fresh("seen", { timeZone: "Asia/Shanghai" })).toMatchObject({ status: "passed", value: 3600 });
    expect(await fresh("id")).toContain("neither dates nor times");
  });
});
