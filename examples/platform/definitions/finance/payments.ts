import { event, fileArrived, schedule, task } from "tidegate";
import { sftp } from "tidegate/sftp";
import { z } from "zod";
import { warehouse } from "../shared.ts";

const bank = sftp({ urlFrom: "BANK_URL", privateKeyFrom: "BANK_KEY", hostKeyFrom: "BANK_HOST_KEY" });
const payment = z.object({ reference: z.string(), day: z.iso.date(), invoice_id: z.int(), cents: z.int() });
const pathOf = (day: string): string => `payments-${day}.csv.gz`;

export const statement = event("statement", {
  description: "The bank has put the day's payments on its SFTP server.",
  cycle: "day",
  poll: {
    on: schedule("often", { every: "minute", step: 10 }),
    check: fileArrived({ storage: bank, path: ({ period }) => pathOf(period.key), marker: (path) => `${path}.done` }),
  },
});

export const payments = task("payments", {
  description: "Loads the bank's file.",
  owner: "finance",
  after: statement,
  nodes(node) {
    const load = node.sync("load", {
      from: { csv: ({ period }) => pathOf(period.key), storage: bank },
      steps: (rows) => rows.schema(payment),
      to: { connection: warehouse, table: "payments", mode: "replace", where: "day = :period", create: true },
    });
    const loaded = { after: { load }, connection: warehouse, table: "payments" };
    node.check("no-repeats", { ...loaded, unique: "reference" });
    node.check("usual-volume", {
      ...loaded,
      where: "day = :period",
      rowCount: true,
      nearRecent: { tolerance: 0.5 },
      onFail: "warn",
    });
  },
});
