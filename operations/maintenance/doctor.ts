// Checks an installation from outside. It never migrates, and changes nothing unless it is told to repair.

import pLimit from "p-limit";
import type { Project } from "../../rules/catalog/catalog.ts";
import { settingsOf } from "../../rules/catalog/settings.ts";
import { Refusal } from "../../rules/refusal.ts";
import { ZONE_RULES_VERSION } from "../../rules/time/zone-rules.ts";
import { withDatabase } from "../../store/connect.ts";
import { databaseHealth } from "../../store/health.ts";
import { MIGRATIONS, newerSchema } from "../../store/migrate.ts";
import { checkNamespace } from "../../store/namespace.ts";
import { overdueWork } from "../../store/overdue.ts";
import { saveScheduleDigest } from "../../store/temporal-schedules.ts";
import { newerZoneRules, zoneRulesInUse } from "../../store/zone-rules.ts";
import { checkClaim } from "../../temporal/claim.ts";
import { temporalSettings } from "../../temporal/connection.ts";
import { missingLabels, registerLabels } from "../../temporal/labels.ts";
import { driftOf, listedSchedules } from "../../temporal/schedule-drift.ts";
import { scheduleState } from "../../temporal/schedules.ts";
import { Temporal } from "../../temporal/temporal.ts";
import { reconcileSchedules } from "../deploy/schedules.ts";
import { troubledChannels } from "../queries/channel-troubles.ts";
import { fullSlots } from "../queries/full-slots.ts";
import { namespaceOf } from "../runtime/claim.ts";
import type { Environment } from "../runtime/duration-setting.ts";
import { causeOf } from "../runtime/log.ts";
import { openServices, type Services } from "../runtime/services.ts";
import { inspect } from "../runtime/transact.ts";
import { unverifiedConnections } from "./unverified-connections.ts";

const OVERDUE_MS = 60_000;
const CALLS_AT_ONCE = 8;
const REPAIR = "Run `tidegate doctor --repair`.";

export interface Check {
  name: string;
  status: "ok" | "warning" | "failed";
  detail: string;
  fix?: string | undefined;
}

type Result = Omit<Check, "name">;

export async function diagnose(env: Environment, repair: boolean): Promise<Check[]> {
  const { DATABASE_URL: databaseUrl = "" } = env;
  const connections = await Promise.all([
    checked("PostgreSQL", () => checkDatabase(databaseUrl)),
    checked("Temporal", () => checkTemporal(env)),
    checked("TLS", async () => checkTls(env)),
  ]);
  const checks = connections.flat();
  if (checks.some(({ status }) => status === "failed")) return checks;
  // Opening the store would make this process's rules the installation's, and so stop the others.
  checks.push(...(await checked("time zone rules", () => checkZoneRules(databaseUrl))));
  if (checks.some(({ status }) => status === "failed")) return checks;

  const services = await openServices({ databaseUrl, poolSize: 1, temporal: temporalSettings(env) });
  try {
    checks.push(...(await checked("installation", () => checkInstallation(services))));
    // In another namespace every Schedule is missing, and a repair would be the wrong advice.
    if (checks.some(({ status }) => status === "failed")) return checks;
    checks.push(...(await checked("search attributes", () => checkLabels(services.temporal, repair))));
    const { projects } = await services.store.catalog();
    if (projects.size === 0)
      checks.push({ name: "projects", status: "failed", detail: "None is deployed.", fix: "Run `tidegate deploy`." });
    for (const project of projects.values()) {
      const ofProject = await Promise.all([
        checked(`${project.name}: namespace`, () => checkName(services, project)),
        checked(`${project.name}: workers`, () => checkWorkers(services, project)),
        checked(`${project.name}: schedules`, () => checkSchedules(services, project, repair)),
        checked(`${project.name}: progress`, () => checkProgress(services, project)),
        checked(`${project.name}: notices`, () => checkNotices(services, project)),
      ]);
      checks.push(...ofProject.flat());
    }
    return checks;
  } finally {
    await services.close();
  }
}

/** A check that cannot be made has failed, and the others go on. */
async function checked(name: string, check: () => Promise<Result | Result[]>): Promise<Check[]> {
  const results = await check().catch(
    (error): Result => ({ status: "failed", detail: causeOf(error), fix: (error as Refusal).fix }),
  );
  return [results].flat().map((result) => ({ name, ...result }));
}

async function checkDatabase(url: string): Promise<Result> {
  if (!url) throw new Refusal("invalid", "DATABASE_URL is not set.", { fix: "Use the settings of the workers." });
  const { version, schema, unsafe } = await withDatabase(url, databaseHealth);
  if (schema > MIGRATIONS.length) throw newerSchema(schema);
  if (schema < MIGRATIONS.length) {
    const detail = `The database has schema ${schema}, and this Tidegate needs ${MIGRATIONS.length}.`;
    return { status: "failed", detail, fix: "Run `tidegate deploy`, `serve` or `worker`: each migrates it." };
  }
  if (unsafe.length === 0) return { status: "ok", detail: `Version ${version}, schema ${schema}.` };
  const detail = `With ${unsafe.join(" and ")} off, a crash can lose events that were accepted.`;
  return { status: "warning", detail, fix: `Set ${unsafe.join(" and ")} to on.` };
}

async function checkZoneRules(url: string): Promise<Result> {
  const inUse = await withDatabase(url, zoneRulesInUse);
  if (inUse === ZONE_RULES_VERSION) return { status: "ok", detail: `IANA ${inUse}, here and in the installation.` };
  const detail = `This process has IANA ${ZONE_RULES_VERSION}, and the installation uses ${inUse ?? "none yet"}.`;
  const upgrade = "Run `doctor` where the workers run. To move to the newer rules, replace all processes.";
  return { status: "failed", detail, fix: newerZoneRules(inUse)?.fix ?? upgrade };
}

async function checkTemporal(env: Environment): Promise<Result> {
  const temporal = new Temporal(temporalSettings(env));
  await temporal.ensureReachable().finally(() => temporal.close());
  const { address, namespace, tls } = temporal.settings;
  return { status: "ok", detail: `${address}, namespace "${namespace}", ${tls ? "with" : "without"} TLS.` };
}

function checkTls(env: Environment): Result[] {
  const warnings = unverifiedConnections(env).map(({ variable, host, fix }): Result => {
    const detail = `${variable} does not verify ${host}, so someone on the network could read or change its traffic.`;
    return { status: "warning", detail, fix };
  });
  return warnings.length > 0 ? warnings : [{ status: "ok", detail: "Every remote connection is verified." }];
}

async function checkInstallation({ store, temporal }: Services): Promise<Result> {
  const { sql, installation } = store;
  await checkNamespace(sql, installation, await namespaceOf(temporal));
  return { status: "ok", detail: `${installation.id}, of the kind ${installation.kind}.` };
}

/** Work goes on without them, so their lack is only a warning. */
async function checkLabels(temporal: Temporal, repair: boolean): Promise<Result> {
  const command = repair ? await temporal.call(registerLabels) : undefined;
  const missing = await temporal.call(missingLabels).catch(() => undefined);
  if (missing?.length === 0) return { status: "ok", detail: "All are registered." };
  const detail = missing ? `${missing.join(", ")} are not registered.` : "These credentials cannot list them.";
  return { status: "warning", detail, fix: command ? `An administrator can run: ${command}` : REPAIR };
}

async function checkName({ store, temporal }: Services, { name }: Project): Promise<Result> {
  await temporal.call((client) => checkClaim(client, name, store.installation));
  return { status: "ok", detail: "No other installation uses this project's name in it." };
}

async function checkWorkers(services: Services, { name, tasks }: Project): Promise<Result[]> {
  const groups = await inspect(services, (ledger) =>
    [...tasks.values()].flatMap((task) =>
      [settingsOf(ledger, task), ...task.spec.nodes].map((each) => each.resourceGroup),
    ),
  );
  const full = await fullSlots(services);
  return pLimit(CALLS_AT_ONCE).map(new Set([null, ...groups]), async (group): Promise<Result> => {
    const queue = group === null ? "the project's own queue" : `resource group "${group}"`;
    const takers = full(name, group);
    if (takers) {
      const detail = `A worker's slots are full on ${queue}: ${takers}.`;
      return { status: "warning", detail, fix: "If nodes wait too long, add a worker or raise `--concurrency`." };
    }
    const count = await services.temporal.workersOf(name, group);
    if (count > 0) return { status: "ok", detail: `${count} on ${queue}.` };
    const fix = `Start \`tidegate worker${group === null ? "" : ` --resource-group ${group}`}\`.`;
    return { status: "failed", detail: `None on ${queue}.`, fix };
  });
}

async function checkSchedules(services: Services, project: Project, repair: boolean): Promise<Result[]> {
  const { store, temporal } = services;
  const wanted = project.deployment.firing ? project.schedules : new Map<string, never>();
  const names = new Set([...wanted.keys(), ...(await listedSchedules(temporal, project.name))]);
  const results = await pLimit(CALLS_AT_ONCE).map(names, async (name): Promise<Result[]> => {
    const schedule = wanted.get(name);
    if (!schedule && (await scheduleState(temporal, project.name, name)) === "missing") return [];
    const drift = schedule ? await driftOf(temporal, project.name, schedule) : "is not deployed";
    if (!drift) return [];
    const detail = `Temporal's Schedule "${name}" ${drift}.`;
    if (drift === "is paused")
      return [{ status: "warning", detail, fix: "Its periods become paused runs. Unpause it in Temporal." }];
    if (!repair) return [{ status: "failed", detail, fix: REPAIR }];
    await saveScheduleDigest(store.sql, project.name, name, null);
    return [{ status: "ok", detail: `${detail} Repaired.` }];
  });
  if (repair) await reconcileSchedules(services, project.name);
  const found = results.flat();
  return found.length > 0 ? found : [{ status: "ok", detail: `${wanted.size} deployed, and Temporal has the same.` }];
}

async function checkProgress({ store }: Services, project: Project): Promise<Result> {
  const { triggers, schedules } = await overdueWork(store.sql, project.name, OVERDUE_MS);
  const owed = new Set(triggers);
  const late = [...schedules, ...[...project.triggers.values()].flatMap(({ id, name }) => (owed.has(id) ? name : []))];
  if (late.length === 0) return { status: "ok", detail: "No tick or judgment is overdue." };
  const detail = `Ticks or judgments are over a minute late for ${late.slice(0, 10).join(", ")}.`;
  return { status: "failed", detail, fix: "See that a worker runs, and read its log." };
}

async function checkNotices({ store }: Services, { name }: Project): Promise<Result[]> {
  const results: Result[] = [];
  for (const trouble of await troubledChannels(store.sql, await store.catalog())) {
    const { project, channel, unsent, since, error, refused } = trouble;
    if (project !== name) continue;
    if (since) {
      const detail = `Unsent since ${since.toISOString()}: ${unsent}. ${error}`;
      // One attempt can fail on any network.
      const status = Date.now() - since.getTime() > OVERDUE_MS ? "failed" : "warning";
      results.push({ status, detail, fix: "Mend the channel. They are kept, and sent when it is back." });
    }
    if (refused.length > 0) {
      const detail = `Channel "${channel}" did not reach ${refused.join("; ")}`;
      results.push({ status: "warning", detail, fix: "Correct or remove the recipient." });
    }
  }
  return results.length > 0 ? results : [{ status: "ok", detail: "No channel is failing." }];
}
