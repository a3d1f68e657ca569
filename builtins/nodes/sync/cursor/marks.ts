import { fingerprintOf, type JsonObject, type NodeJob } from "../../../../extend.ts";
import type { CursorState } from "./cursor.ts";

/** Whose mark it is. */
export interface MarkOwner {
  id: string;
  /** The same, for people. */
  about: JsonObject;
}

export interface MarkRecord {
  /** For people: only `state` is read back. */
  mark: string | null;
  state: CursorState;
}

/** Where one cursor's mark is kept. */
export interface Marks {
  /** Waits for any other run that has read this mark to end. `isEmpty`: the target is known to have no rows. */
  read(): Promise<{ state: CursorState | undefined; isEmpty: boolean | undefined }>;
  /** Commits the load, and moves the mark with it. */
  save(record: MarkRecord, commitLoad: () => Promise<void>): Promise<void>;
}

/** `source` is a table's name that the run has worked out. Each such table has its own mark. */
export function markOwner(job: NodeJob, target: string | undefined, source: string | undefined): MarkOwner {
  const { project, task, node, partitionKey: partition } = job;
  const about = {
    project,
    task,
    node,
    ...(partition && { partition }),
    ...(target && { target }),
    ...(source && { source }),
  };
  return { id: fingerprintOf(about), about };
}
