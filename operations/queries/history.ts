import { createPatch, FILE_HEADERS_ONLY } from "diff";
import { describeManifest } from "../../definitions/diff/describe.ts";
import { type Facts, factsOf } from "../../definitions/diff/facts.ts";
import { emptyManifest } from "../../definitions/manifest/empty.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { codeReachedBy } from "../../rules/deploy/code.ts";
import { partitionField } from "../../rules/partitions/partition.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { DeployRecord } from "../../store/declarations.ts";
import { auditEntries, deploysOf, type StoredVersion, versionsOf } from "../../store/queries/history.ts";
import { rightsOf } from "../access/caller.ts";
import { findTask, projectsIn, type Scope } from "../access/scope.ts";
import { taskIdsIn } from "./match-runs.ts";
import { mapPage, pageFrom, readCursor, sortedPage } from "./paging.ts";
import type { Page, Paging } from "./shapes/common.ts";
import type { AuditView, DeployView, VersionDiff } from "./shapes/declarations.ts";
import type { TaskVersion } from "./shapes/tasks.ts";
import { iso, redactHiddenInputs } from "./views.ts";

/** For all the parts together, after which each gets only the least. */
const DIFF_TIMEOUT_MS = 200;
const LEAST_TIMEOUT_MS = 3;
/** Of the pieces of code that differ between two versions. The rest are only named. */
const MAX_PIECES_SHOWN = 100;

type Optional<Field extends string, Value> = Partial<Record<Field, Value | undefined>>;

export async function auditLog(
  scope: Scope,
  { limit, cursor, task, actor, action }: Paging & Optional<"task" | "actor" | "action", string>,
): Promise<Page<AuditView>> {
  const { caller } = scope;
  const projects = projectsIn(scope, scope.project).map(({ name }) => name);
  const whole = task === undefined ? projects.filter((name) => caller.hasAllOf(name)) : [];
  const where = {
    ...{ actor, action, before: readCursor<[number]>(cursor, [0])?.[0] },
    // Entries about tokens and grants are in no project, and those about events and deploys are on no task.
    projects: rightsOf(caller.principal).includes("admin") && !scope.project ? undefined : projects,
    within:
      task === undefined && whole.length === projects.length
        ? undefined
        : { projects: whole, taskIds: taskIdsIn(scope, task) ?? [] },
  };
  return mapPage(
    pageFrom(await auditEntries(scope.services.store.sql, where, limit + 1), limit, ({ seq }) => [seq]),
    ({ seq: _seq, at, taskId, ...entry }) => ({
      at: iso(at),
      ...entry,
      task: (taskId !== null && scope.catalog.tasks.get(taskId)?.name) || null,
      ...partitionField(scope.catalog.tasks.get(taskId ?? Number.NaN)),
    }),
  );
}

export async function listDeploys(scope: Scope, { limit, cursor }: Paging): Promise<Page<DeployView>> {
  const projects = projectsIn(scope, scope.project).map(({ name }) => name);
  const rows = await deploysOf(scope.services.store.sql, projects, readCursor<[number]>(cursor, [0])?.[0], limit + 1);
  return mapPage(
    pageFrom(rows, limit, ({ id }) => [id]),
    (deploy) => ({ id: deploy.id, project: deploy.project, ...origin(deploy) }),
  );
}

export async function taskVersions(scope: Scope, name: string, paging: Paging): Promise<Page<TaskVersion>> {
  const page = sortedPage(await versions(scope, findTask(scope, name)), paging, ({ id }) => [id], "desc");
  return mapPage(page, (each) => ({ deploy: each.id, version: each.version, name: each.name, ...origin(each) }));
}

export async function taskDiff(
  scope: Scope,
  name: string,
  asked: Optional<"from" | "to", number>,
): Promise<VersionDiff> {
  const task = findTask(scope, name);
  const all = await versions(scope, task);
  const numbered = (field: "from" | "to"): StoredVersion | undefined => {
    const version = all.find(({ id }) => id === asked[field]);
    if (version || asked[field] === undefined) return version;
    const some = all.slice(0, 10).map(({ id }) => id);
    throw new Refusal("not-found", `Deploy ${asked[field]} made no version of task "${name}".`, {
      field,
      fix: `Its latest are from deploys ${some.join(", ")}.`,
    });
  };
  const to = numbered("to") ?? (all[0] as StoredVersion);
  const from = numbered("from") ?? all[all.indexOf(to) + 1];
  const [olds, news] = await Promise.all([partsAt(scope, task, from), partsAt(scope, task, to)]);
  const differing = [...new Set([...news.keys(), ...olds.keys()])].filter((part) => olds.get(part) !== news.get(part));
  const unshown = new Set(differing.filter((part) => part.startsWith("code ")).slice(MAX_PIECES_SHOWN));
  if (unshown.size > 0) news.set("more code", `${[...unshown].join("\n")}\n`);
  const deadline = performance.now() + DIFF_TIMEOUT_MS;
  const parts = [...differing, "more code"].flatMap((part) => {
    const [before, after] = [olds.get(part) ?? "", news.get(part) ?? ""];
    if (before === after || unshown.has(part)) return [];
    const patch = createPatch(part, before, after, undefined, undefined, {
      timeout: Math.max(deadline - performance.now(), LEAST_TIMEOUT_MS),
      headerOptions: FILE_HEADERS_ONLY,
    });
    return { name: part, before, after, patch: patch ?? "The two differ too much to be compared line by line.\n" };
  });
  return { from: from?.id ?? null, to: to.id, parts };
}

function versions({ services }: Scope, { project, id, triggers }: Task): Promise<StoredVersion[]> {
  return versionsOf(
    services.store.sql,
    project,
    id,
    triggers.map((trigger) => trigger.id),
  );
}

function origin({ actor, at, commit }: DeployRecord): Pick<DeployView, "deployedBy" | "deployedAt" | "commit"> {
  return { deployedBy: actor, deployedAt: iso(at), commit };
}

/** A version of a task as texts, in the words that `tidegate diff` uses. */
async function partsAt(scope: Scope, task: Task, version: StoredVersion | undefined): Promise<Map<string, string>> {
  const parts = new Map<string, string>();
  const manifest = version && (await scope.services.store.manifestAt(task.project, version.id));
  if (!version || !manifest) return parts;
  const triggers = manifest.triggers.filter(({ tasks }) => tasks.includes(version.name));
  const tasks = manifest.tasks.filter(({ name }) => name === version.name);
  const own = {
    ...emptyManifest(task.project),
    triggers,
    tasks: tasks.map(({ code: _code, ...task }) => task),
    schedules: manifest.schedules.filter(({ name }) => triggers.some(({ on }) => on.includes(name))),
  };
  for (const described of describeManifest(own, String).values()) {
    const { kind, name } = described;
    const facts = factsOf(described);
    if (kind === "task") parts.set("settings", lines({ name, ...facts }));
    else if (kind === "node") parts.set(`node ${name.slice(version.name.length + 1)}`, lines(facts));
    else if (kind !== "project")
      parts.set(
        "triggers",
        (parts.get("triggers") ?? "") + redactHiddenInputs(scope, task.triggers, lines({ [kind]: name, ...facts })),
      );
  }
  if (tasks[0]?.code?.source) parts.set("code", `${tasks[0].code.source}\n`);
  for (const { name, hash, source } of codeReachedBy(tasks, manifest.code)) {
    if (source === "") continue;
    // Where some of the text is not held, only the hash can show a change.
    const text = source === null || source.includes("[redacted]") ? `${source ?? ""}\nhash: ${hash}` : source;
    parts.set(`code ${name}`, `${text.trim()}\n`);
  }
  return parts;
}

function lines({ source, ...facts }: Facts): string {
  const set = Object.entries(facts).filter(([, value]) => value?.length);
  return (
    set.map(([field, value]) => `${field}: ${[value].flat().join(", ")}\n`).join("") + (source ? `\n${source}\n` : "")
  );
}
