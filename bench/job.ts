/** A pipeline, described once so that Tidegate and the baseline run the same one. */
export interface Job {
  /** The tasks of each group. The first group waits for the event `go`, and each other for the one before it. */
  groups: string[][];
  /** The nodes of every task. Those of a stage run side by side, after all of the stage before. */
  stages: string[][];
  quick?: boolean;
}

export function names(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${index}`);
}
