// What the rules tell a run's workflow. It decides nothing itself, and holds no graph.

/** A node to run. */
export interface Dispatch {
  node: string;
  resourceGroup?: string;
  quick?: true;
  /** How long to wait first, after a failed attempt. */
  delayMs?: number;
  /** It waits for a run that it invoked: try it again when the workflow is told that one has ended. */
  suspended?: true;
  /** What it waits for during `delayMs`, and since when. An answer cuts the delay short. */
  wait?: { for: string; since: number };
}

export interface Step {
  next: Dispatch[];
  /** Other nodes may be ready too: ask for them. */
  more?: true;
  /** The run has ended. */
  end?: { status: string; reason: string | null };
}

/** A step names at most this many nodes, and a workflow runs at most this many at once. */
export const MAX_DISPATCHES = 500;

/** The last of Temporal's five priorities, at which backfills run. */
export const LOWEST_PRIORITY = 5;

/** The type of the failure by which a node's activity shows a failed attempt. Its one detail is the next step. */
export const NODE_FAILED = "Node failed";

export interface RunKey {
  project: string;
  runId: string;
  /** The version of the task whose graph the run keeps. */
  version: string;
}
