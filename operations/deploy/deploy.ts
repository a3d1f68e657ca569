import { diffManifests, type ManifestDiff } from "../../definitions/diff/diff-manifests.ts";
import { checkManifest } from "../../definitions/manifest/check.ts";
import { findLoops } from "../../definitions/manifest/loops.ts";
import { validatorOf } from "../../definitions/options/json-schema.ts";
import type { Catalog, Task } from "../../rules/catalog/catalog.ts";
import { projectNamed } from "../../rules/catalog/lookup.ts";
import { refuseBrokenLinks, refuseOthersChanges } from "../../rules/deploy/checks.ts";
import { applyDeploy } from "../../rules/deploy/deploy.ts";
import { type Deployment, manifestOf } from "../../rules/deploy/deployment.ts";
import { digest } from "../../rules/deploy/digest.ts";
import { refuseOtherEnvironment } from "../../rules/deploy/environment.ts";
import { redeploy } from "../../rules/deploy/redeploy.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Manifest } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type Unsettled, unsettledPeriods } from "../../rules/why/unsettled.ts";
import { withDatabase } from "../../store/connect.ts";
import { readCatalog, storing } from "../../store/declarations.ts";
import { registerLabels } from "../../temporal/labels.ts";
import { causeOf } from "../runtime/log.ts";
import type { Services } from "../runtime/services.ts";
import { inspect, transact } from "../runtime/transact.ts";
import { pausedSchedules, reconcileSchedules } from "./schedules.ts";

export interface DeployRequest {
  manifest: Manifest;
  actor: string;
  commit?: string | null | undefined;
  /** Whether schedules fire. */
  schedules: boolean;
  dryRun?: boolean | undefined;
  /** Allows another environment than the one that is deployed. */
  changeEnvironment?: boolean | undefined;
  /** Which tasks the deployer may change, if not all. */
  may?: ((task: Task) => boolean) | undefined;
}

export interface Deployed {
  project: string;
  changed: boolean;
  /** How many tasks it has now, and how many of them are new or changed, or were removed. */
  tasks: { total: number; added: number; changed: number; removed: number };
  /** For a dry run. */
  diff: ManifestDiff | null;
  unsettled: Unsettled[];
  /** What is left to do in Temporal. */
  warnings: string[];
}

/** One PostgreSQL commit. Temporal's Schedules follow it, and the sweep sees to any that do not. */
export async function deploy(services: Services, request: DeployRequest): Promise<Deployed> {
  const { manifest, actor, commit = null, dryRun = false } = request;
  const { project } = manifest;
  refuseFaults(manifest);
  if (!dryRun) await refuseIfClaimed(services, project);
  // A list runs at once, and a run that starts before the search attributes exist makes its worker do without them.
  if (!dryRun && manifest.tasks.some(({ lists }) => lists))
    await services.temporal.call(registerLabels).catch(() => {});
  const paused = dryRun ? [] : await pausedSchedules(services, project);

  // The transition is run several times with the same catalog and time, and planning is most of its cost.
  let plan: { before: Catalog; now: number; after: Catalog; changed: boolean } | undefined;
  const transition = (ledger: Ledger): Omit<Deployed, "diff" | "warnings"> & { plan: NonNullable<typeof plan> } => {
    const { catalog: before, now } = ledger;
    if (plan?.before !== before || plan.now !== now) plan = { before, now, ...planDeploy(before, request, now) };
    const { after, changed } = plan;
    const tasks = countTasks(before, after, project);
    if (changed) {
      applyDeploy(ledger, after, project, paused);
      ledger.appended.audit.push({
        at: now,
        project,
        actor,
        action: "deploy",
        taskId: null,
        subject: commit,
        details: tasks,
      });
    }
    const unsettled = request.schedules ? unsettledPeriods(ledger, project) : [];
    return { project, changed, tasks, unsettled, plan };
  };

  if (dryRun) {
    const {
      plan: { before, now },
      ...result
    } = await inspect(services, transition);
    return { ...result, diff: diffFromDeployed(before, manifest, now), warnings: [] };
  }
  const { plan: _plan, ...result } = await transact(
    services,
    null,
    transition,
    (sql, { plan: { before, after, now, changed } }, revision) =>
      changed ? storing(sql, before, after, { id: revision + 1, project, at: now, actor, commit }) : [],
  );
  return { ...result, diff: null, warnings: await prepareTemporal(services, project) };
}

/**
 * A dry run on a database that is empty or needs a migration, which it leaves as it is. The ledger's tables may
 * differ there, so it reads only the declarations, and names no unsettled periods.
 */
export async function previewUnmigrated(databaseUrl: string, request: DeployRequest): Promise<Deployed> {
  const { manifest } = request;
  const { project } = manifest;
  refuseFaults(manifest);
  const { catalog: before, schema } = await withDatabase(databaseUrl, readCatalog);
  const now = Date.now();
  const { after, changed } = planDeploy(before, request, now);
  return {
    project,
    changed,
    tasks: countTasks(before, after, project),
    diff: diffFromDeployed(before, manifest, now),
    unsettled: [],
    warnings:
      schema === 0
        ? []
        : ["Deploying will also migrate the database to this version of Tidegate, which stops older processes."],
  };
}

function diffFromDeployed(catalog: Catalog, manifest: Manifest, now: number): ManifestDiff {
  const deployed = catalog.projects.get(manifest.project)?.deployment;
  return diffManifests(deployed ? manifestOf(deployed) : null, manifest, now);
}

/** A deploy goes ahead while Temporal is away. The name is then claimed by whatever next uses it. */
async function refuseIfClaimed({ temporal }: Services, project: string): Promise<void> {
  await temporal.claim(project).catch((error) => {
    if (error instanceof Refusal) throw error;
  });
}

function refuseFaults(manifest: Manifest): void {
  const faults = checkManifest(manifest).map(({ kind, name, message }) => `${kind} "${name}": ${message}`);
  const schemas = [
    ...manifest.events.map(({ name, payload }) => ({ name, schema: payload })),
    ...manifest.tasks.map(({ name, params }) => ({ name, schema: params })),
  ];
  const checked = new Set<string>();
  for (const { name, schema } of schemas) {
    try {
      if (schema && checked.size < checked.add(digest(schema)).size) validatorOf(schema);
    } catch (error) {
      faults.push(`"${name}" has a schema that cannot be checked: ${causeOf(error)}`);
    }
  }
  if (faults.length > 0)
    throw new Refusal("invalid", `Nothing was deployed:\n${faults.slice(0, 100).join("\n")}`, {
      fix: "Run `tidegate check`.",
    });
}

function planDeploy(
  before: Catalog,
  { manifest, schedules, changeEnvironment, may }: DeployRequest,
  now: number,
): { after: Catalog; changed: boolean } {
  const deployed = before.projects.get(manifest.project)?.deployment;
  if (!changeEnvironment) refuseOtherEnvironment(deployed, manifest);
  const after = redeploy(before, manifest, { now, firing: schedules });
  if (deployed?.firing === schedules && hasSameContent(deployed, projectNamed(after, manifest.project).deployment))
    return { after: before, changed: false };
  if (may) refuseOthersChanges(before, after, manifest.project, may);
  refuseBrokenLinks(before, after, manifest.project, now);
  const { linked } = projectNamed(after, manifest.project);
  const [loop] =
    linked.length > 1 ? findLoops(linked.map((name) => manifestOf(projectNamed(after, name).deployment))) : [];
  if (loop) throw new Refusal("conflict", `Nothing was deployed: ${loop.message}`);
  return { after, changed: true };
}

function hasSameContent(a: Deployment, b: Deployment): boolean {
  const versionsOf = ({ tasks }: Deployment): string =>
    tasks
      .flatMap(({ removed, version }) => (removed ? [] : version))
      .sort()
      .join();
  return versionsOf(a) === versionsOf(b) && contentApartFromTasks(a) === contentApartFromTasks(b);
}

/** The order of a manifest's lists means nothing. */
function contentApartFromTasks(deployment: Deployment): string {
  return digest(
    Object.entries({ ...manifestOf(deployment), tasks: [] })
      .map(([part, value]) => digest([part, Array.isArray(value) ? value.map(digest).sort() : value]))
      .sort(),
  );
}

function countTasks(before: Catalog, after: Catalog, project: string): Deployed["tasks"] {
  const counts = { total: 0, added: 0, changed: 0, removed: 0 };
  for (const { id, removed, version } of projectNamed(after, project).deployment.tasks) {
    const was = before.tasks.get(id);
    const existed = was !== undefined && !was.removed;
    if (removed) counts.removed += Number(existed);
    else {
      counts.total++;
      if (!existed) counts.added++;
      else if (was.version !== version) counts.changed++;
    }
  }
  return counts;
}

async function prepareTemporal(services: Services, project: string): Promise<string[]> {
  try {
    await services.temporal.ensureReachable();
    const [command] = await Promise.all([
      services.temporal.call(registerLabels),
      reconcileSchedules(services, project),
    ]);
    return command
      ? [`Search attributes could not be registered, so workflows go without. An administrator can run: ${command}`]
      : [];
  } catch (error) {
    return [`The deploy is stored, and a worker will update Temporal's Schedules when it can. ${causeOf(error)}`];
  }
}
