// The deployed projects as one linked graph. It is built once per deploy and never changed.

import type { DeployedTask, DeployedTrigger, Deployment } from "../deploy/deployment.ts";
import type { EventSpec, Outcome, ScheduleSpec } from "../manifest.ts";
import type { Cadences, Window } from "../periods/cadence.ts";
import type { Timeline } from "../periods/expected.ts";
import type { Timetable } from "../time/timetable.ts";
import type { Link } from "./link.ts";

export interface Catalog {
  projects: Map<string, Project>;
  /** By id, removed ones included. */
  tasks: Map<number, Task>;
  /** By id, upstream first. */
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

export interface Task extends DeployedTask {
  project: string;
  name: string;
  /** A placeholder for a task of a project that is not at hand. */
  absent: boolean;
  /** Its periods as declared now. */
  cadence: Timeline;
  /** Its periods, with past ones as they were declared then. */
  timeline: Timeline;
  triggers: Trigger[];
  dependants: Source[];
}

export interface Event {
  project: string;
  name: string;
  /** `project/name`. */
  id: string;
  spec: EventSpec;
  absent: boolean;
  timeline: Timeline;
  dependants: Source[];
}

export interface Trigger extends DeployedTrigger {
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
  /** Each occurrence of its one input starts a run. */
  queue: boolean;
}

/** One entry of `after`. */
export interface Input {
  name: string;
  on: Outcome;
  window: Window | null;
  sources: Source[];
}

/** One task or event of an input. */
export type Source = { trigger: Trigger; input: Input; index: number; name: string; link: Link } & (
  | { task: Task; event: null }
  | { task: null; event: Event }
);
