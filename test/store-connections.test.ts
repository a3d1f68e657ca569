// How Tidegate reaches its own database: with TLS, and through a pooler.
import { chmodSync, chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createApp } from "../api/app.ts";
import { event, task } from "../index.ts";
import { withDatabase } from "../store/connect.ts";
import { urlSuitedToPooler } from "../store/pooler.ts";
import { issueCertificates } from "./support/certificates.ts";
import { connectionTo, query } from "./support/data-nodes.ts";
import { startEngine } from "./support/engine.ts";
import { createDatabase, startPgBouncer, startPostgres } from "./support/servers.ts";

test("TLS is used when the server offers it, unless the URL says not to", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tidegate-tls-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await issueCertificates(folder, "database.test");
  // The server runs as nobody if we are root, and wants a key that only it can read.
  chmodSync(folder, 0o755);
  if (process.getuid() === 0) chownSync(join(folder, "server.key"), 65534, 65534);
  const server = await startPostgres({
    ssl: "on",
    ssl_cert_file: join(folder, "server.pem"),
    ssl_key_file: join(folder, "server.key"),
  });
  onTestFinished(server.stop);
  const isEncrypted = (url) =>
    withDatabase(url, async (sql) => (await sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`)[0].ssl);

  expect(await isEncrypted(server.url)).toBe(true);
  expect(await isEncrypted(`${server.url}?sslmode=disable`)).toBe(false);

  const asNode = (url) => query(connectionTo(url), "select ssl from pg_stat_ssl where pid = pg_backend_pid()");
  expect([await asNode(server.url), await asNode(`${server.url}?sslmode=disable`)]).toEqual([[[true]], [[false]]]);
  await expect(isEncrypted(`${server.url}?sslmode=verify-full`)).rejects.toThrow("certificate");
});

test("behind PgBouncer in transaction mode, events are accepted and run with no option", async () => {
  const direct = await createDatabase();
  expect(await withDatabase(direct, (sql) => urlSuitedToPooler(sql, direct))).toBe(direct);
  const pooler = await startPgBouncer(direct);
  onTestFinished(pooler.stop);
  const landed = event("landed", { cycle: "hour" });
  const go = event("go", { cycle: "hour" });
  const load = task("load", { after: [landed, go], run: ({ log }) => log("loaded") });
  const engine = await startEngine([load], { databaseUrl: pooler.url });
  const app = createApp(engine.services, { adminToken: "admin" });
  const headers = { authorization: "Bearer admin", "content-type": "application/json" };
  const send = async (name, hour) => {
    const period = new Date(Date.UTC(2026, 0, 1, hour)).toISOString().slice(0, 13);
    return (await app.request(`/v1/events/${name}`, { method: "POST", headers, body: JSON.stringify({ period }) }))
      .status;
  };

  const statuses = [];
  for (let hour = 0; hour < 40; hour += 4) {
    statuses.push(...(await Promise.all([0, 1, 2, 3].map((offset) => send("landed", hour + offset)))));
  }
  expect(statuses).toEqual(Array(40).fill(202));
  await Promise.all([send("go", 0), send("go", 39)]);
  await expect.poll(async () => (await engine.statuses("load")).filter((each) => each === "succeeded")).toHaveLength(2);
  for (const path of ["/v1/runs", "/v1/tasks", "/metrics"])
    expect((await app.request(path, { headers })).status).toBe(200);
  expect(engine.logged).toEqual([]);
});
