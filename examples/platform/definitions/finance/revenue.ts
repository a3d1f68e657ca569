import { task } from "tidegate";
import { z } from "zod";
import { lake, warehouse } from "../shared.ts";
import { invoices } from "./invoices.ts";
import { payments } from "./payments.ts";

const BY_TENANT = `
  select day, tenant, sum(payments.cents)::bigint as cents
  from payments join invoices on invoices.id = invoice_id
  where day = :period group by day, tenant order by tenant`;

export const revenue = task("revenue", {
  description: "Publishes the day's revenue by tenant, once a controller has agreed.",
  owner: "finance",
  after: [payments, invoices],
  nodes(node) {
    const matched = node.check("every-payment-has-an-invoice", {
      connection: warehouse,
      badRows: `select reference, invoice_id from payments
        where day = :period and not exists (select from invoices where invoices.id = invoice_id)`,
    });
    // What is published is this draft, so a load that comes while the question is open cannot change it.
    const draft = node("draft", { after: { matched }, run: ({ db }) => db(warehouse).query(BY_TENANT) });
    const signOff = node.approval("sign-off", {
      after: { draft },
      approvers: ["group:controllers", "controller"],
      show: ({ input }) => input.draft,
      timeout: "2d",
    });
    node.sync("publish", {
      after: { draft, signOff },
      from: { rows: ({ input }) => input.draft },
      steps: (rows) => rows.schema(z.object({ day: z.iso.date(), tenant: z.string(), cents: z.bigint() })),
      to: { parquet: ({ period }) => `finance/revenue/${period.key}.parquet`, storage: lake, mode: "replace" },
    });
  },
});
