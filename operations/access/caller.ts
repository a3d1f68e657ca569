// What one token may see and do.
import type { Actor } from "../../rules/actions/actor.ts";
import type { Catalog, Event, Task } from "../../rules/catalog/catalog.ts";
import type { TaskSpec } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Grant, Right, Role } from "./shapes.ts";

export const RIGHTS: Record<Role, Right[]> = {
  viewer: ["read"],
  operator: ["read", "operate", "send"],
  deployer: ["read", "deploy"],
  admin: ["read", "operate", "send", "deploy", "admin"],
  sender: ["send"],
};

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

/** A token's limits are the same for reading and for acting. Its role says which of those it may do. */
export class Caller implements Actor {
  readonly grant: Grant;
  readonly name: string;
  /** It sees only some tasks. */
  readonly limited: boolean;

  constructor(grant: Grant) {
    this.grant = grant;
    this.name = grant.name;
    this.limited = grant.projects !== null || grant.folders !== null;
  }

  demand(right: Right): void {
    if (RIGHTS[this.grant.role].includes(right)) return;
    const roles = Object.entries(RIGHTS).flatMap(([role, rights]) => (rights.includes(right) ? role : []));
    throw new Refusal("forbidden", `Token "${this.name}" has the role ${this.grant.role}, which may not do this.`, {
      fix: `Use a token with the role ${roles.join(" or ")}.`,
    });
  }

  mayEnter(project: string): boolean {
    return this.grant.projects?.includes(project) ?? true;
  }

  // A property, because rules pass it on by itself.
  readonly may = ({ project, spec }: { project: string; spec: TaskSpec }): boolean =>
    this.mayEnter(project) && (this.grant.folders?.some((folder) => isInFolder(spec.folder, folder)) ?? true);

  /** Events are in no folder, so a token that is limited to folders goes by the tasks that wait for them. */
  maySend(event: Event): boolean {
    const { events, folders } = this.grant;
    if (!this.mayEnter(event.project)) return false;
    if (events) return events.includes(event.name) || events.includes(event.base.id);
    return folders === null || (event.declaredDependants.length > 0 && consumersOf(event).every(this.may));
  }

  seesEvent(event: Event): boolean {
    if (this.maySend(event)) return true;
    return this.mayEnter(event.project) && (this.grant.folders === null || consumersOf(event).some(this.may));
  }

  /** The tasks that it sees, in one project or all. Removed ones are included: their runs are still on record. */
  tasks(catalog: Catalog, project?: string): Task[] {
    return [...catalog.tasks.values()].filter(
      (task) => !task.absent && (project ?? task.project) === task.project && this.may(task),
    );
  }
}

export function consumersOf(event: Event): Task[] {
  return [...new Set(event.declaredDependants.flatMap(({ trigger }) => trigger.tasks))];
}
