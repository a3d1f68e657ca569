// Grants give a role to a person or to one of the provider's groups.
import { didYouMean } from "../../definitions/options/suggest.ts";
import type { Project } from "../../rules/catalog/catalog.ts";
import type { AuditEntry } from "../../rules/ledger/records.ts";
import { personName } from "../../rules/people.ts";
import { Refusal } from "../../rules/refusal.ts";
import { allGrants, deleteGrant, grantsTo, insertGrant, type StoredGrant } from "../../store/grants.ts";
import { mapPage, sortedPage } from "../queries/paging.ts";
import type { Page, Paging } from "../queries/shapes/common.ts";
import { iso } from "../queries/views.ts";
import type { Services } from "../runtime/services.ts";
import { accessEntry } from "./audit-entry.ts";
import { folderPath, isInFolder } from "./caller.ts";
import { projectsIn, type Scope } from "./scope.ts";
import { hashOf } from "./secrets.ts";
import type { GrantRequest, GrantView, Permit, Role } from "./shapes.ts";

const PARTS = ["folder", "plan", "task"] as const;

type Terms = Omit<StoredGrant, "id" | "createdBy" | "createdAt">;
type Holder = { person?: string | undefined; group?: string | undefined };

export async function permitsOf({ store }: Services, person: string, groups: readonly string[]): Promise<Permit[]> {
  const only = (name: string | null): string[] | null => (name === null ? null : [name]);
  return (await grantsTo(store.sql, person, groups)).map(({ role, project, folder, plan, task }) => ({
    role: role as Role,
    projects: only(project),
    folders: only(folder),
    plans: only(plan),
    tasks: only(task),
    events: null,
  }));
}

/** A grant's id comes from its terms, so giving it again changes nothing. */
export async function createGrant(scope: Scope, request: GrantRequest): Promise<GrantView> {
  const terms = termsOf(request);
  refuseSenseless(terms, request.everywhere ?? false);
  // Somebody must be able to make the first deploy of a project, or of a folder.
  if (terms.project !== null && terms.role !== "deployer")
    refuseUnknownPart(projectsIn(scope, terms.project)[0] as Project, terms);
  const id = hashOf(JSON.stringify(terms)).slice(0, 16);
  const grant = { id, ...terms, createdBy: scope.caller.name, createdAt: Date.now() };
  return grantView(
    await insertGrant(scope.services.store.sql, grant, entryOf(scope, "create-grant", grant, request.reason)),
  );
}

export async function revokeGrant(scope: Scope, id: string, reason?: string): Promise<GrantView> {
  const grant = await deleteGrant(scope.services.store.sql, id, (found) =>
    entryOf(scope, "revoke-grant", found, reason),
  );
  if (grant) return grantView(grant);
  throw new Refusal("not-found", `There is no grant "${id}".`, { fix: "`tidegate grant list` gives their ids." });
}

export async function listGrants(
  { services, project }: Scope,
  { person, group, ...paging }: Paging & Holder,
): Promise<Page<GrantView>> {
  const found = (await allGrants(services.store.sql)).filter(
    (grant) =>
      (person === undefined || grant.person === personName(person)) &&
      (group === undefined || grant.group === group) &&
      (project === undefined || (grant.project ?? project) === project),
  );
  return mapPage(
    sortedPage(found, paging, (grant) => [holderOf(grant), grant.createdAt, grant.id]),
    grantView,
  );
}

function termsOf({ person, group, role, project, folder, plan, task }: GrantRequest): Terms {
  return {
    person: person === undefined ? null : personName(person),
    group: group ?? null,
    role,
    project: project ?? null,
    folder: folder === undefined ? null : folderPath(folder),
    plan: plan?.normalize() ?? null,
    task: task?.normalize() ?? null,
  };
}

function refuseSenseless(terms: Terms, everywhere: boolean): void {
  const refuse = (field: string, message: string, fix: string): never => {
    throw new Refusal("invalid", message, { field, fix });
  };
  const [part, second] = PARTS.filter((each) => terms[each] !== null);
  if ((terms.person === null) === (terms.group === null))
    refuse("person", "A grant is to one person or to one group.", "Give just one of person and group.");
  if (second) refuse(second, `A grant is on a ${part} or on a ${second}, not on both.`, "Make two: they add up.");
  if (part && terms.project === null) refuse("project", `A grant on a ${part} needs its project.`, "Name the project.");
  if (terms.role === "admin" && !everywhere)
    refuse("role", "An admin cannot be limited, since it can make any grant.", "Grant it everywhere, or use operator.");
  // A project that was only forgotten must not mean all of them.
  if (everywhere === (terms.project !== null))
    refuse("project", "A grant is in one project, or everywhere.", "Give just one of project and everywhere.");
  if (terms.folder === "")
    refuse("folder", "The top folder holds every task, so it is no limit.", "Name a folder under definitions/.");
}

/** A misspelt name would give nothing today, and something unintended once a deploy uses it. */
function refuseUnknownPart({ name, tasks, deployment }: Project, terms: Terms): void {
  const known = {
    folder: [...new Set([...tasks.values()].map(({ spec }) => spec.folder))],
    plan: deployment.plans.map((plan) => plan.name),
    task: [...tasks.keys()],
  };
  for (const part of PARTS) {
    const given = terms[part];
    if (given === null) continue;
    if (known[part].some((each) => (part === "folder" ? isInFolder(each, given) : each === given))) continue;
    throw new Refusal("not-found", `Project "${name}" has no ${part} "${given}".${didYouMean(given, known[part])}`, {
      field: part,
      fix: "Check the name, or deploy it first.",
    });
  }
}

function holderOf({ person, group }: StoredGrant): string {
  return person ?? `group:${group}`;
}

function entryOf({ caller }: Scope, action: string, grant: StoredGrant, reason: string | undefined): AuditEntry {
  const { id, role, project, folder, plan, task } = grant;
  return accessEntry(caller.name, action, holderOf(grant), { id, role, project, folder, plan, task }, reason);
}

function grantView(grant: StoredGrant): GrantView {
  return { ...grant, role: grant.role as GrantView["role"], createdAt: iso(grant.createdAt) };
}
