import { MANIFEST_FORMAT, type Manifest, type TaskSpec, type TriggerSpec } from "../manifest.ts";
import type { Cadence, Era } from "../periods/cadence.ts";

export interface DeployedTask {
  /** Permanent: it outlasts renaming and removal. */
  id: number;
  spec: TaskSpec;
  /** The digest of `spec`. */
  version: string;
  /** Digests of the task's nodes as deployed, newest first. They tell a worker that its code is out of date. */
  code: string[];
  eras: Era[];
  /** When it was first deployed. */
  since: number;
  updatedAt: number;
  removed: boolean;
}

export interface DeployedTrigger {
  id: number;
  spec: TriggerSpec;
  eras: Era[];
}

/** A project as it is stored: its manifest, with permanent ids and with the past that its periods depend on. */
export interface Deployment extends Omit<Manifest, "format" | "tasks" | "triggers"> {
  /** Whether its schedules fire. */
  firing: boolean;
  /** The highest id given to any of its tasks and triggers, including those that are gone. */
  lastId: number;
  tasks: DeployedTask[];
  triggers: DeployedTrigger[];
  /** The cadences that its eras name. */
  cadences: Record<string, Cadence>;
}

export function manifestOf(deployment: Deployment): Manifest {
  const { firing: _firing, lastId: _lastId, cadences: _cadences, tasks, triggers, ...declared } = deployment;
  return {
    format: MANIFEST_FORMAT,
    ...declared,
    tasks: tasks.filter((task) => !task.removed).map((task) => task.spec),
    triggers: triggers.map((trigger) => trigger.spec),
  };
}
