import { pagedApi, task } from "tidegate";
import { z } from "zod";
import { nightly, tenant, warehouse } from "../shared.ts";

const ticket = z.object({ tenant: z.string(), id: z.int(), day: z.iso.date(), minutes: z.int().nonnegative() });

export const tickets = task("tickets", {
  description: "Each tenant's tickets of the day, from the help desk's API.",
  owner: "support",
  on: nightly,
  per: tenant,
  nodes(node) {
    node.sync("load", {
      from: {
        rows: pagedApi({
          urlEnv: "HELPDESK_URL",
          url: "/tickets",
          bearerEnv: "HELPDESK_TOKEN",
          query: ({ period, partition }) => ({ tenant: partition.tenant, day: period.key }),
          items: "data",
          paging: { by: "cursor", cursor: "next", param: "after" },
        }),
      },
      steps: (rows) => rows.schema(ticket),
      to: {
        connection: warehouse,
        table: "tickets",
        mode: "replace",
        where: "day = :period and tenant = :tenant",
        // A tenant may have a quiet day.
        ifEmpty: "clear",
        create: true,
      },
    });
  },
});
