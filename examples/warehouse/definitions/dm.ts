// DM: the day's revenue by region. The last statement's rows are the node's output.
import { task } from "tidegate";
import { warehouse } from "./sources.ts";

export const dmRevenue = task("dm-revenue", {
  nodes(node) {
    node.sql("aggregate", {
      connection: warehouse,
      rows: true,
      sql: `
        create table if not exists dm_revenue (day date, region text, orders int, usd numeric(14, 2));
        delete from dm_revenue where day = :period;
        insert into dm_revenue select day, region, count(*), sum(usd) from dw_sales where day = :period group by 1, 2;
        select region, orders, usd from dm_revenue where day = :period order by usd desc`,
    });
  },
});
