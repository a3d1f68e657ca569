// ODS: the shop's files as they came. Each load replaces its day's rows, so a rerun is safe.
import { task } from "tidegate";
import { exportCustomers, exportOrders } from "../shop.ts";
import { warehouse } from "./sources.ts";

export const odsOrders = task("ods-orders", {
  nodes(node) {
    const file = node("export", { run: ({ period }) => exportOrders(period.key) });
    const table = node.sql("create", {
      connection: warehouse,
      sql: `create table if not exists ods_orders (
              day date, order_id int, customer_id int not null, currency text not null,
              amount numeric(12, 2) not null, status text not null, primary key (day, order_id))`,
    });
    node.sync("load", {
      after: { file, table },
      from: { csv: ({ input }) => input.file },
      to: { connection: warehouse, table: "ods_orders", mode: "replace", where: "day = :period" },
    });
  },
});

export const odsCustomers = task("ods-customers", {
  nodes(node) {
    const file = node("export", { run: ({ period }) => exportCustomers(period.key) });
    const table = node.sql("create", {
      connection: warehouse,
      sql: `create table if not exists ods_customers (
              day date, customer_id int, region text not null, primary key (day, customer_id))`,
    });
    node.sync("load", {
      after: { file, table },
      from: { csv: ({ input }) => input.file },
      to: { connection: warehouse, table: "ods_customers", mode: "replace", where: "day = :period" },
    });
  },
});
