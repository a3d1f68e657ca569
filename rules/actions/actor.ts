import type { Task } from "../catalog/catalog.ts";

/** Who asks for an action. */
export interface Actor {
  name: string;
  /** Whether they may act on a task. Others' tasks are left out of `downstream: "all"`. */
  may(task: Task): boolean;
}

export function unlimited(name: string): Actor {
  return { name, may: () => true };
}
