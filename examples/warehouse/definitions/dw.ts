// DW: paid orders with their customer's region, in dollars at the rates of the same day.
import { task } from "tidegate";
import { ratesLanded, warehouse } from "./sources.ts";

export const dwSales = task("dw-sales", {
  nodes(node) {
    node.sql("join", {
      connection: warehouse,
      values: ({ event }) => ({ rates: event(ratesLanded) }),
      sql: `
        create table if not exists dw_sales (day date, order_id int, region text, usd numeric(12, 2) not null);
        delete from dw_sales where day = :period;
        insert into dw_sales
        select day, order_id, region, amount * (:rates::jsonb ->> currency)::numeric
        from ods_orders join ods_customers using (day, customer_id)
        where day = :period and status = 'paid'`,
    });
  },
});
