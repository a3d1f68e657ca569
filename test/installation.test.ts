// One wrong variable must not let an installation touch another.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { inThisProcess } from "../activities/nodes/project-code.ts";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { task } from "../index.ts";
import { deploy } from "../operations/deploy/deploy.ts";
import { diagnose } from "../operations/maintenance/doctor.ts";
import { openServices } from "../operations/runtime/services.ts";
import { withDatabase } from "../store/connect.ts";
import { findInstallation, openInstallation } from "../store/installation.ts";
import { claimWorkflowId } from "../temporal/ids.ts";
import { startWorker } from "../worker.ts";
import { STORED_PROJECT } from "./schemas/project.ts";
import { startEngine } from "./support/engine.ts";
import { NO_SETTINGS } from "./support/no-settings.ts";
import { runStatement } from "./support/private-servers.ts";
import { createDatabase, programPath, temporalAddress } from "./support/servers.ts";

const open = (url, opener) => withDatabase(url, (sql) => openInstallation(sql, opener));
const find = (url) => withDatabase(url, findInstallation);

async function releasedDatabase(actor) {
  const url = await createDatabase();
  await runStatement(url, readFileSync(join(import.meta.dirname, "schemas/1.sql"), "utf8"));
  await runStatement(url, `update tidegate.deploys set actor = '${actor}'`);
  return url;
}

function projectFolder(name, files = {}) {
  return scratchFolder({
    "tidegate.config.ts": `import { config } from "tidegate";\nexport default config({ project: "${name}" });`,
    "definitions/a.ts": `import { task } from "tidegate";\nexport const a = task("a", { run() {} });`,
    ...files,
  });
}

const tidegate = (project, env, ...words) =>
  execa("node", ["--import", "tsx", join(import.meta.dirname, "../cli/main.ts"), "--project", project, ...words], {
    reject: false,
    env: { ...NO_SETTINGS, TEMPORAL_ADDRESS: temporalAddress(), ...env },
  });

test("dev keeps a database that it made, until a worker or an API uses it", async () => {
  const url = await createDatabase();
  const { id } = await open(url, "dev");
  expect(await open(url, "command")).toMatchObject({ id, kind: "dev" });
  expect(await open(url, "dev")).toMatchObject({ id, kind: "dev" });
  expect(await open(url, "server")).toMatchObject({ id, kind: "production" });
  await expect(open(url, "dev")).rejects.toThrow("a production installation");
  expect(await open(url, "adopting dev")).toMatchObject({ id, kind: "dev" });
  expect(await open(await releasedDatabase("dev"), "dev")).toMatchObject({ kind: "dev" });
});

test("dev and a dry run leave a production database of schema 1 as it is", async () => {
  const env = { DATABASE_URL: await releasedDatabase("ci") };
  const project = projectFolder(STORED_PROJECT);
  expect(await tidegate(project, env, "dev", "--port", "0", "--adopt", "127.0.0.1:1/another")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("a production installation"),
  });
  const preview = JSON.parse((await tidegate(project, env, "deploy", "--dry-run", "--json")).stdout);
  expect(preview).toMatchObject({
    tasks: { added: 1, removed: 5 },
    warnings: [expect.stringContaining("will also migrate")],
  });
  expect(await find(env.DATABASE_URL)).toEqual({ schema: 1, kind: "production" });
});

test("deploy names its target, takes DATABASE_URL over a running dev, and keeps workers from another database", async () => {
  const stack = { url: "http://127.0.0.1:1", pid: process.pid, installation: randomUUID() };
  const files = { ".tidegate/dev.json": JSON.stringify(stack), ".tidegate/token": "token" };
  const project = projectFolder(`test-${randomUUID().slice(0, 8)}`, files);
  const env = { DATABASE_URL: await createDatabase() };
  const { host, pathname } = new URL(env.DATABASE_URL);
  expect(await tidegate(project, env, "deploy", "--dry-run")).toMatchObject({
    exitCode: 0,
    stderr: `Comparing with a new installation at ${host}${pathname}.`,
  });
  expect(await find(env.DATABASE_URL)).toEqual({ schema: 0 });
  expect(await tidegate(project, env, "deploy")).toMatchObject({ exitCode: 0 });
  expect(await find(env.DATABASE_URL)).toMatchObject({ kind: "production" });

  const wrong = { DATABASE_URL: await createDatabase() };
  expect((await tidegate(project, wrong, "worker")).stderr).toContain("a database without Tidegate's tables");
  expect(await find(wrong.DATABASE_URL)).toEqual({ schema: 0 });
});

test("a second database, or a copy of the first, cannot use a project's name in the same namespace", async () => {
  const declarations = [task("a", { run() {} })];
  const production = await startEngine(declarations);
  const code = production.compiled(declarations);
  const request = { manifest: code.manifest, actor: "test", schedules: true };
  async function servicesOn(databaseUrl) {
    const services = await openServices({ databaseUrl, poolSize: 2, temporal: production.services.temporal.settings });
    onTestFinished(() => services.close());
    return services;
  }

  const staging = await servicesOn(await createDatabase());
  await expect(deploy(staging, request)).rejects.toThrow("belongs to another installation");
  await expect(startWorker(staging, { code: () => inThisProcess(code) })).rejects.toThrow(
    "belongs to another installation",
  );
  expect((await staging.store.catalog()).projects.size).toBe(0);

  const copyUrl = await createDatabase();
  await execa`${programPath("pg_dump")} ${production.databaseUrl}`.pipe`${programPath("psql")} ${copyUrl}`;
  const copy = await servicesOn(copyUrl);
  await expect(startWorker(copy, { code: () => inThisProcess(code) })).rejects.toThrow("this one is a copy of");
  const checks = await diagnose({ DATABASE_URL: copyUrl, TEMPORAL_ADDRESS: temporalAddress() }, false);
  expect(checks).toContainEqual(
    expect.objectContaining({ name: `${production.project}: namespace`, status: "failed" }),
  );

  await production.run("a", "2027-01-01");
  await production.reaches("a", ["succeeded"]);
  await production.workflow(claimWorkflowId(production.project)).terminate();
  expect(await deploy(staging, request)).toMatchObject({ changed: true });
});

test("a process in another namespace is refused, until the installation is moved there", async () => {
  const declarations = [task("a", { run() {} })];
  const { services, databaseUrl, project, compiled } = await startEngine(declarations);
  const code = compiled(declarations);
  const request = { manifest: code.manifest, actor: "test", schedules: true };
  const namespace = `other-${randomUUID()}`;
  await services.temporal.client.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  const temporal = { ...services.temporal.settings, namespace };
  const stray = await openServices({ databaseUrl, poolSize: 2, temporal });
  onTestFinished(() => stray.close());

  const refusal = `uses Temporal's namespace "default" at ${temporal.address}, and not "${namespace}"`;
  await expect(startWorker(stray, { code: () => inThisProcess(code) })).rejects.toThrow(refusal);
  await expect(deploy(stray, request)).rejects.toThrow(refusal);
  const env = { DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: namespace };
  expect((await diagnose(env, true)).at(-1)).toMatchObject({
    status: "failed",
    detail: expect.stringContaining(refusal),
  });

  await runStatement(databaseUrl, "update tidegate.installation set namespace = null");
  // Temporal takes a moment to serve a new namespace.
  await vi.waitFor(() => stray.temporal.claim(project), { timeout: 20_000, interval: 500 });
  await expect(services.temporal.claim("another")).rejects.toThrow(`uses Temporal's namespace "${namespace}"`);
});
