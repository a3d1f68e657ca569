// What one token or person may see and do.
import type { Actor } from "../../rules/actions/actor.ts";
import type { Catalog, Event, Task } from "../../rules/catalog/catalog.ts";
import { plansOf } from "../../rules/catalog/plans.ts";
import type { TaskSpec } from "../../rules/manifest.ts";
import { type Identity, titleOf } from "../../rules/people.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Permit, Right, Role } from "./shapes.ts";

export const RIGHTS: Record<Role, Right[]> = {
  viewer: ["read"],
  runner: ["run"],
  operator: ["read", "operate", "send"],
  deployer: ["read", "deploy"],
  admin: ["read", "operate", "send", "deploy", "admin"],
  sender: ["send"],
};

export const NO_LIMITS = { projects: null, folders: null, plans: null, tasks: null, events: null };

/** Whoever a request's token or session stands for. A token has one permit, and a person one for each grant. */
export interface Principal extends Identity {
  permits: Permit[];
  expiresAt: string | null;
}

/** A folder as manifests name it, however it was typed. */
export function folderPath(typed: string): string {
  return typed
    .split(/[\\/]/)
    .filter((part) => part !== "" && part !== ".")
    .join("/");
}

export function isInFolder(folder: string, parent: string): boolean {
  return parent === "" || folder === parent || folder.startsWith(`${parent}/`);
}

export function rightsOf({ permits }: Principal): Right[] {
  return [...new Set(permits.flatMap(({ role }) => RIGHTS[role]))];
}

export function demandRight(principal: Principal, ...anyOf: Right[]): void {
  const suffices = (rights: Right[]): boolean => anyOf.some((right) => rights.includes(right));
  if (suffices(rightsOf(principal))) return;
  const roles = Object.entries(RIGHTS).flatMap(([role, rights]) => (suffices(rights) ? role : []));
  const held = [...new Set(principal.permits.map(({ role }) => role))].join(" and ");
  const cause = held === "" ? "has no grant" : `has the role ${held}, which may not do this`;
  const remedy = principal.kind === "token" ? "Use a token with" : "Ask an admin to grant";
  throw new Refusal("forbidden", `${titleOf(principal)} ${cause}.`, {
    fix: `${remedy} the role ${roles.join(" or ")}.`,
  });
}

/**
 * A principal as it uses one right: only the permits that give that right count. Say Ann reads everything and operates
 * finance. On a route that operates, `may` is true only of finance, so no action can reach further by mistake.
 */
export class Caller implements Actor {
  readonly principal: Principal;
  readonly name: string;
  /** For the start of a sentence. */
  readonly title: string;
  /** It reaches only some tasks, or reaches them only as a runner. */
  readonly limited: boolean;
  readonly #catalog: Catalog;
  readonly #rights: Right[];
  readonly #permits: Permit[];

  /** The catalog says which tasks are in a plan. A permit counts if it gives any of `rights`. */
  constructor(principal: Principal, catalog: Catalog, ...rights: Right[]) {
    this.principal = principal;
    this.name = principal.name;
    this.title = titleOf(principal);
    this.#catalog = catalog;
    this.#rights = rights;
    this.#permits = principal.permits.filter(({ role }) => rights.some((right) => RIGHTS[role].includes(right)));
    this.limited = !this.#permits.some(
      (permit) => permit.role !== "runner" && permit.projects === null && takesAllTasks(permit),
    );
  }

  /** The same principal, as it uses another right. */
  using(right: Right): Caller {
    return new Caller(this.principal, this.#catalog, right);
  }

  /** With all that it may read too: for what an answer shows, and to tell "may not" from "does not exist". */
  seeing(): Caller {
    return new Caller(this.principal, this.#catalog, "read", ...this.#rights);
  }

  /** After a deploy, which may have changed the plans. */
  at(catalog: Catalog): Caller {
    return catalog === this.#catalog ? this : new Caller(this.principal, catalog, ...this.#rights);
  }

  mayEnter(project: string): boolean {
    return this.#permits.some((permit) => enters(permit, project));
  }

  /** Whether it reaches every task of the project, and so also what belongs to no task. */
  hasAllOf(project: string): boolean {
    return this.#permits.some((permit) => enters(permit, project) && takesAllTasks(permit));
  }

  // A property, because rules pass it on by itself.
  readonly may = ({ project, spec }: { project: string; spec: TaskSpec }): boolean =>
    this.#permits.some(
      (permit) =>
        enters(permit, project) &&
        (permit.folders?.some((folder) => isInFolder(spec.folder, folder)) ?? true) &&
        (permit.tasks?.includes(spec.name) ?? true) &&
        (permit.plans?.some((plan) => plansOf(this.#catalog, { project, name: spec.name }).includes(plan)) ?? true),
    );

  /** Events are in no folder or plan, so whoever is limited to some tasks goes by the tasks that wait for them. */
  maySend(event: Event): boolean {
    return this.#permits.some((permit) => {
      if (!enters(permit, event.project)) return false;
      if (permit.events) return permit.events.includes(event.name) || permit.events.includes(event.base.id);
      return takesAllTasks(permit) || (event.declaredDependants.length > 0 && consumersOf(event).every(this.may));
    });
  }

  seesEvent(event: Event): boolean {
    if (this.#rights.includes("run")) return this.using("read").seesEvent(event);
    if (this.maySend(event) || this.hasAllOf(event.project)) return true;
    return this.mayEnter(event.project) && consumersOf(event).some(this.may);
  }

  /** The tasks that it reaches, in one project or all. Removed ones are included: their runs are still on record. */
  tasks(catalog: Catalog, project?: string): Task[] {
    return [...catalog.tasks.values()].filter(
      (task) => !task.absent && (project ?? task.project) === task.project && this.may(task),
    );
  }
}

function enters({ projects }: Permit, project: string): boolean {
  return projects?.includes(project) ?? true;
}

function takesAllTasks({ folders, plans, tasks }: Permit): boolean {
  return folders === null && plans === null && tasks === null;
}

export function consumersOf(event: Event): Task[] {
  return [...new Set(event.declaredDependants.flatMap(({ trigger }) => trigger.tasks))];
}
