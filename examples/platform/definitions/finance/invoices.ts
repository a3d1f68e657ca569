import { connection, task } from "tidegate";
import { nightly, warehouse } from "../shared.ts";

const app = connection("app", { kind: "postgres", urlFrom: "APP_URL" });

export const invoices = task("invoices", {
  description: "The invoices that are new or have changed in the application's database.",
  owner: "finance",
  on: nightly,
  nodes(node) {
    node.sync("copy", {
      from: { connection: app, table: "invoices", cursor: "updated_at" },
      to: { connection: warehouse, table: "invoices", mode: "upsert", key: ["id"], create: true },
    });
  },
});
