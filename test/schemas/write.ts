// Stores a small real database of the newest schema, with runs in every status, for later versions to migrate.

import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { inThisProcess } from "../../activities/nodes/project-code.ts";
import { compile } from "../../definitions/compile/compile.ts";
import { deploy } from "../../operations/deploy/deploy.ts";
import { acceptEvent } from "../../operations/engine/events.ts";
import { openServices } from "../../operations/runtime/services.ts";
import { transact } from "../../operations/runtime/transact.ts";
import { eventNamed, taskNamed } from "../../rules/catalog/lookup.ts";
import { STATUSES } from "../../rules/ledger/records.ts";
import { stopRun } from "../../rules/runs/end.ts";
import { MIGRATIONS } from "../../store/migrate.ts";
import { temporalSettings } from "../../temporal/connection.ts";
import { startWorker } from "../../worker.ts";
import { until } from "../chaos/cluster.ts";
import { startPostgres, startTemporal } from "../support/private-servers.ts";
import { programPath } from "../support/programs.ts";
import { STORED_PROJECT as project, storedProject } from "./project.ts";

const [postgres, temporal] = await Promise.all([startPostgres(), startTemporal()]);
const services = await openServices({
  databaseUrl: postgres.url,
  poolSize: 5,
  temporal: temporalSettings({ TEMPORAL_ADDRESS: temporal.address }),
});
let isBlocked = false;
const declarations = storedProject("from the old version", async ({ period, log, signal }) => {
  log(`Writing ${period.key}.`);
  // A real stack would put this machine's paths in the stored log.
  if (period.key.endsWith("02")) throw Object.assign(new Error("The disk is full."), { stack: "The disk is full." });
  isBlocked = period.key.endsWith("04");
  if (isBlocked) await once(signal, "abort");
});
const code = compile(declarations, { config: { project } });
await deploy(services, { manifest: code.manifest, actor: "test", schedules: true });

const send = (day: number): Promise<unknown> =>
  transact(services, project, (ledger) => {
    const sending = { period: `2027-01-0${day}`, payload: { day }, sentBy: "test" };
    acceptEvent(ledger, eventNamed(ledger.catalog, { project, name: "landed" }), sending);
  });
const count = async (where: string): Promise<number> =>
  (await services.store.sql.unsafe(`select from tidegate.${where}`)).length;
const reach = async (condition: () => unknown): Promise<void> => {
  if (!(await until(120_000, condition))) throw new Error(`It never held that ${condition}`);
};

const worker = await startWorker(services, { code: () => inThisProcess(code) });
for (const day of [1, 2, 3, 4, 5, 6]) await send(day);
await reach(
  async () => isBlocked && (await count("wakes")) === 0 && (await count("runs where stage = 'running'")) === 1,
);
await transact(services, project, (ledger) => {
  const { id } = taskNamed(ledger.catalog, { project, name: "load" });
  for (const run of ledger.runs.by.period.list(id, "2027-01-06")) stopRun(ledger, run, "terminated", "Not wanted.");
});
await worker.stop();
// Its judgments are still owed.
await send(7);
for (const status of STATUSES) await reach(() => count(`runs where status = '${status}'`));
await services.close();

const dump = await execa`${programPath("pg_dump")} --inserts --no-owner --no-privileges ${postgres.url}`;
const path = join(import.meta.dirname, `${MIGRATIONS.length}.sql`);
// Without its comments, the commands that only psql reads, and settings that another PostgreSQL may not have.
await writeFile(path, dump.stdout.replace(/^(--.*|\\\w+ .*|SET .*)?\n/gm, ""));
await Promise.all([postgres.stop(), temporal.stop()]);
console.log(`Wrote ${path}.`);
process.exit();
