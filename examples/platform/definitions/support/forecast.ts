import { task } from "tidegate";
import { z } from "zod";
import { lake, warehouse } from "../shared.ts";
import { tickets } from "./tickets.ts";

const batch = z.object({ id: z.string(), state: z.enum(["running", "done", "failed"]), agents: z.int().optional() });

async function call(method: string, url: string, signal: AbortSignal, body?: object): Promise<z.infer<typeof batch>> {
  const answer = await fetch(url, { method, signal, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(`The forecast service answered ${answer.status}.`);
  return batch.parse(await answer.json());
}

const pathOf = (day: string): string => `support/tickets/${day}.parquet`;

export const forecast = task("forecast", {
  description: "Once every tenant is loaded, an outside service works out how many agents are needed.",
  owner: "support",
  after: tickets,
  nodes(node) {
    const exported = node.sync("export", {
      from: { connection: warehouse, table: "tickets", where: "day = :period" },
      to: { parquet: ({ period }) => pathOf(period.key), storage: lake, mode: "replace" },
    });
    node.job("model", {
      after: { exported },
      every: "2s",
      timeout: "2h",
      async submit({ period, idempotencyKey, secret, signal }) {
        const request = { key: idempotencyKey, input: pathOf(period.key) };
        return (await call("POST", `${secret("FORECAST_URL")}/batches`, signal, request)).id;
      },
      async check({ job, fail, secret, signal }) {
        const { state, agents } = await call("GET", `${secret("FORECAST_URL")}/batches/${job}`, signal);
        if (state === "failed") fail("The forecast failed.");
        return state === "done" ? { agents } : undefined;
      },
      cancel: ({ job, secret, signal }) => call("DELETE", `${secret("FORECAST_URL")}/batches/${job}`, signal),
    });
  },
});
