// The deployed projects as one linked graph. It is built once per deploy and never changed.
//
// A project's maps hold what was declared. The catalog's hold what runs, which is the same unless there are partitions.

import type { DeployedTask, DeployedTrigger, Deployment } from "../deploy/deployment.ts";
import type { EventSpec, Outcome, ScheduleSpec } from "../manifest.ts";
import type { Partitioned } from "../partitions/partition.ts";
import type { Cadences, Window } from "../periods/cadence.ts";
import type { Timeline } from "../periods/expected.ts";
import type { Timetable } from "../time/timetable.ts";
import type { PeriodLink } from "./link.ts";

export interface Catalog {
  projects: Map<string, Project>;
  /** By id, with each partition, and with removed ones. */
  tasks: Map<number, Task>;
  /** By id, upstream first. A declared trigger is here once for each partition of its tasks. */
  triggers: Map<number, Trigger>;
  cadences: Cadences;
}

export interface Project {
  name: string;
  deployment: Deployment;
  /** By name, without removed ones. */
  tasks: Map<string, Task>;
  events: Map<string, Event>;
  triggers: Map<string, Trigger>;
  /** Those that some trigger uses. */
  schedules: Map<string, Schedule>;
  /** This project and all that it is joined to by inputs or invocations, sorted. They change under one lock. */
  linked: string[];
}

export interface Schedule {
  spec: ScheduleSpec;
  timetable: Timetable;
  triggers: Trigger[];
}

export interface Task extends DeployedTask, Partitioned<Task> {
  project: string;
  name: string;
  /** A placeholder for a task of a project that is not at hand. */
  absent: boolean;
  /** Its periods as declared now. */
  cadence: Timeline;
  /** Its periods, with past ones as they were declared then. */
  timeline: Timeline;
  triggers: Trigger[];
  /** What waits for its runs. */
  dependants: Source[];
  /** What waits for it, as that was declared: once for all partitions. */
  declaredDependants: Source[];
}

export interface Event extends Partitioned<Event> {
  project: string;
  name: string;
  /** `project/name`, and for a partition `project/name@key`. */
  id: string;
  spec: EventSpec;
  absent: boolean;
  timeline: Timeline;
  dependants: Source[];
  declaredDependants: Source[];
}

export interface Trigger extends DeployedTrigger, Partitioned<Trigger> {
  project: string;
  name: string;
  /** Higher than that of every trigger upstream. */
  rank: number;
  tasks: Task[];
  timetable: Timetable | null;
  cadence: Timeline;
  timeline: Timeline;
  inputs: Input[];
  sources: Source[];
  /** Each occurrence of its one input starts a run. That input is a queue, or a task that one starts. */
  queue: boolean;
}

/** One entry of `after`. */
export interface Input {
  name: string;
  on: Outcome;
  window: Window | null;
  sources: Source[];
  /** The declared tasks or events whose partitions are gathered in `sources`. Each needs a member that counts. */
  gathers: Source[];
}

/** One task or event of an input. */
export type Source = { trigger: Trigger; input: Input; index: number; name: string; link: PeriodLink } & (
  | { task: Task; event: null }
  | { task: null; event: Event }
);
