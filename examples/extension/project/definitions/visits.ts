import { connection, task } from "tidegate";
import { sqlite } from "tidegate-example-extension";
import { z } from "zod";

const shop = connection("shop", { kind: sqlite, urlFrom: "SHOP_URL" });

export const visits = task("visits", {
  nodes(node) {
    const create = node.sql("create", {
      connection: shop,
      sql: "create table if not exists visits (day date primary key, visitors integer not null)",
    });
    const load = node.sync("load", {
      after: { create },
      from: { connection: shop, query: "select :period as day, 42 as visitors" },
      to: { connection: shop, table: "visits", mode: "upsert", key: ["day"] },
    });
    const total = node.sql("total", {
      after: { load },
      connection: shop,
      sql: "select sum(visitors) as visitors from visits",
      rows: z.object({ visitors: z.number() }),
    });
    return { total };
  },
});
