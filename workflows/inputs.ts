import type { RunKey, Step } from "../rules/nodes/dispatch.ts";

/** The one signal. It only says that PostgreSQL holds something new for the workflow, or for one node of a run. */
export const WAKE = "wake";

export interface TickInput {
  project: string;
  schedule: string;
}

export interface GroupInput {
  project: string;
  trigger: string;
}

export interface BackfillInput {
  project: string;
  backfill: string;
}

export interface RunInput extends RunKey {
  priority: number;
  /** A worker that is silent for this long counts as lost. */
  heartbeatTimeoutMs: number;
  step: Step;
}
