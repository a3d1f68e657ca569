import { checkManifest } from "../definitions/check-manifest.ts";
import { diffManifests, type ManifestDiff } from "../definitions/diff/diff-manifests.ts";
import { findLoops } from "../definitions/loops.ts";
import type { Catalog, Task } from "../rules/catalog.ts";
import { applyDeploy } from "../rules/deploy.ts";
import { refuseBrokenLinks, refuseOthersChanges } from "../rules/deploy-checks.ts";
import { type Deployment, manifestOf } from "../rules/deployment.ts";
import { digest } from "../rules/digest.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import { projectNamed } from "../rules/lookup.ts";
import type { Manifest } from "../rules/manifest.ts";
import { redeploy } from "../rules/redeploy.ts";
import { Refusal } from "../rules/refusal.ts";
import { type Unsettled, unsettledPeriods } from "../rules/why/unsettled.ts";
import { storing } from "../store/declarations.ts";
import { dueSchedules } from "../store/overdue.ts";
import { registerLabels } from "../temporal/labels.ts";
import { scheduleState } from "../temporal/schedules.ts";
import { validatorOf } from "./json-schema.ts";
import { causeOf } from "./log.ts";
import { reconcileSchedules } from "./schedules.ts";
import type { Services } from "./services.ts";
import { inspect, transact } from "./transact.ts";

export interface DeployRequest {
  manifest: Manifest;
  actor: string;
  commit?: string | null | undefined;
  /** Whether schedules fire. */
  schedules: boolean;
  dryRun?: boolean | undefined;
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
    const unsettled = request.schedules ? unsettledPeriods(ledger, projectNamed(after, project).triggers.values()) : [];
    return { project, changed, tasks, unsettled, plan };
  };

  if (dryRun) {
    const {
      plan: { before, now },
      ...result
    } = await inspect(services, transition);
    const deployed = before.projects.get(project)?.deployment;
    return { ...result, diff: diffManifests(deployed ? manifestOf(deployed) : null, manifest, now), warnings: [] };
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
  { manifest, schedules, may }: DeployRequest,
  now: number,
): { after: Catalog; changed: boolean } {
  const deployed = before.projects.get(manifest.project)?.deployment;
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

/** A deploy takes the ticks that are due, and must know which of them an operator has paused. */
async function pausedSchedules({ store, temporal }: Services, project: string): Promise<string[]> {
  const due = await dueSchedules(store.sql, project);
  const states = await Promise.all(due.map((name) => scheduleState(temporal, project, name).catch(() => "active")));
  return due.filter((_, index) => states[index] === "paused");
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
