// The world around examples/platform: real servers on loopback, and made-up data for one day.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { runStatement, startPostgres } from "../support/private-servers.ts";
import { createDatabase } from "../support/servers.ts";
import { MINIO_ACCOUNT, startMinio, startSshServer } from "../support/storage-servers.ts";

const HELPDESK_TOKEN = "helpdesk-example-token";
const TICKETS = { acme: 250, globex: 120, initech: 30 };
const PAGE = 100;
const MINUTES_A_SHIFT = 480;

/** `defer` is given what stops each server. */
export async function startOutside(day, defer) {
  const [postgres, minio, bank] = await Promise.all(
    [startPostgres(), startMinio(), startSshServer()].map(async (starting) => {
      const server = await starting;
      defer(server.stop);
      return server;
    }),
  );
  const [appUrl, warehouseUrl] = [await createDatabase(postgres.url), await createDatabase(postgres.url)];
  await runStatement(appUrl, "create table invoices (id int primary key, tenant text, updated_at timestamptz)");
  await runStatement(
    appUrl,
    `insert into invoices select id, (array['acme', 'globex', 'initech'])[id % 3 + 1], now() - id * interval '1 hour'
     from generate_series(1, 90) id`,
  );

  async function readLake(Key) {
    const { Body } = await minio.client.getObject({ Bucket: "lake", Key });
    return parquetReadObjects({ file: (await Body.transformToByteArray()).slice().buffer, compressors });
  }
  const app = new Hono().route("/helpdesk", helpdesk()).route("/forecast", forecastService(readLake));
  const http = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 });
  await once(http, "listening");
  defer(() => http.close());
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const account = `${MINIO_ACCOUNT.accessKeyId}:${encodeURIComponent(MINIO_ACCOUNT.secretAccessKey)}`;

  return {
    readLake,
    env: {
      APP_URL: appUrl,
      WAREHOUSE_URL: warehouseUrl,
      LAKE_URL: `s3://${account}@lake?endpoint=http://127.0.0.1:${minio.port}`,
      BANK_URL: `sftp://${bank.user}@127.0.0.1:${bank.port}`,
      BANK_KEY: bank.key("user"),
      BANK_HOST_KEY: bank.key("ed25519.pub"),
      HELPDESK_URL: `${url}/helpdesk`,
      HELPDESK_TOKEN,
      FORECAST_URL: `${url}/forecast`,
    },
    /** Invoices 1 to 60 are paid, each with 1,000 cents times its number. */
    deliverStatement() {
      const lines = Array.from(
        { length: 60 },
        (_, index) => `P${index + 1},${day},${index + 1},${(index + 1) * 1000}\n`,
      );
      const path = join(bank.home, `payments-${day}.csv.gz`);
      writeFileSync(path, gzipSync(`reference,day,invoice_id,cents\n${lines.join("")}`));
      writeFileSync(`${path}.done`, "");
    },
  };
}

function helpdesk() {
  return new Hono().get("/tickets", bearerAuth({ token: HELPDESK_TOKEN }), (context) => {
    const { tenant, day, after = 0 } = context.req.query();
    const end = Math.min(Number(after) + PAGE, TICKETS[tenant]);
    const ids = Array.from({ length: end - Number(after) }, (_, index) => Number(after) + index + 1);
    const data = ids.map((id) => ({ tenant, id, day, minutes: 5 + (id % 10) }));
    return context.json({ data, next: end < TICKETS[tenant] ? String(end) : null });
  });
}

/** A batch is still running when it is first asked about. */
function forecastService(readLake) {
  const batches = new Map();
  return new Hono()
    .post("/batches", async (context) => {
      const { key, input } = await context.req.json();
      const id = Buffer.from(key).toString("base64url");
      if (!batches.has(id)) batches.set(id, { input, asked: 0 });
      return context.json({ id, state: "running" });
    })
    .get("/batches/:id", async (context) => {
      const id = context.req.param("id");
      const batch = batches.get(id);
      if (batch.asked++ === 0) return context.json({ id, state: "running" });
      const minutes = (await readLake(batch.input)).reduce((sum, row) => sum + Number(row.minutes), 0);
      return context.json({ id, state: "done", agents: Math.ceil(minutes / MINUTES_A_SHIFT) });
    })
    .delete("/batches/:id", (context) => context.json({ id: context.req.param("id"), state: "failed" }));
}
