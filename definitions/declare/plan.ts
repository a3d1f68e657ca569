import { type Built, build, Declaration } from "./declaration.ts";
import type { TaskHandle } from "./handles.ts";
import { Runnable } from "./input.ts";
import { type Site, siteOf } from "./site.ts";
import type { TriggerOptions } from "./trigger-options.ts";

/** A group's tasks, and when they start. */
export interface GroupOptions extends TriggerOptions {
  tasks: readonly TaskHandle<unknown, never>[];
  description?: string;
}

/** Declares one group of a plan. */
export type GroupBuilder = (name: string, options: GroupOptions) => GroupHandle;

/** What `plan` takes. */
export interface PlanOptions<Groups = unknown> {
  description?: string;
  /** Declares the groups. What it returns becomes the plan's `groups`, for other plans and tasks to wait for. */
  groups(group: GroupBuilder): Groups;
}

/** A declared group. Put it in an `after` to wait for its tasks. */
export class GroupHandle extends Runnable {
  readonly kind = "group";
  readonly plan: PlanHandle;

  constructor(name: string, options: unknown, site: Site, plan: PlanHandle) {
    super(name, options, site);
    this.plan = plan;
  }
}

/** A declared plan. */
export class PlanHandle<Groups = unknown> extends Declaration {
  readonly kind = "plan";
  readonly members: GroupHandle[] = [];
  readonly built: Built;

  constructor(name: string, options: unknown, site: Site) {
    super(name, options, site);
    const group: GroupBuilder = (groupName, groupOptions) => {
      const handle = new GroupHandle(groupName, groupOptions, siteOf(group), this);
      this.members.push(handle);
      return handle;
    };
    this.built = build(options, "groups", group);
  }

  /** What the `groups` callback returned. */
  get groups(): Groups {
    if ("thrown" in this.built) throw this.built.thrown;
    return this.built.returned as Groups;
  }
}

/** Declares a plan: groups of tasks, and what starts each group. */
export function plan<Groups>(name: string, options: PlanOptions<Groups>): PlanHandle<Groups> {
  return new PlanHandle(name, options, siteOf(plan));
}
