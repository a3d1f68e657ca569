import { MANIFEST_FORMAT, type Manifest, type TaskSpec, type TriggerSpec } from "../manifest.ts";
import type { Member } from "../partitions/members.ts";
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
  /** When it was first deployed with the dimensions that it has now. */
  partitionedAt?: number;
  updatedAt: number;
  removed: boolean;
}

export interface DeployedTrigger {
  id: number;
  spec: TriggerSpec;
  eras: Era[];
}

/** The ids that one change gave to the new partitions of a task or a trigger. They are never given again. */
export interface PartitionIds {
  /** `first`, as text. */
  name: string;
  /** The task's or the trigger's id. */
  owner: number;
  /** The id of the first of `keys`. The others count on from it. */
  first: number;
  keys: string[];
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
  /** Those that have departed too, and those of dimensions that are no longer declared. */
  members: Member[];
  partitionIds: PartitionIds[];
}

export function manifestOf(deployment: Deployment): Manifest {
  const { firing: _firing, lastId: _lastId, cadences: _cadences, tasks, triggers, ...rest } = deployment;
  const { members: _members, partitionIds: _partitionIds, ...declared } = rest;
  return {
    format: MANIFEST_FORMAT,
    ...declared,
    tasks: tasks.filter((task) => !task.removed).map((task) => task.spec),
    triggers: triggers.map((trigger) => trigger.spec),
  };
}
