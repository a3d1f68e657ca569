import type { Task } from "../../rules/catalog/catalog.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Backfill, Run } from "../../rules/ledger/records.ts";
import type { OccurrenceView } from "../queries/shapes/runs.ts";
import type { Pausable } from "../runtime/pacing.ts";

export interface Blocked {
  task: Task;
  period: string;
  failure: Run;
}

export interface Outcome {
  run?: Run | undefined;
  backfill?: Backfill | undefined;
  /** The periods that the backfill will not run, as things stand. */
  blocked?: Blocked[];
  occurrence?: OccurrenceView;
  /** The occurrences that a new validity ends, or brings back. */
  revalued?: OccurrenceView[];
  /** Why nothing was done: the item was already as asked. */
  unchanged?: string | undefined;
  /** It is one of many partitions, and the action is not meant for it. */
  skipped?: boolean;
  /** Though `run` is unchanged, its dependants were woken. If that releases a run, the item counts as done. */
  wakesAgain?: boolean;
  /** The approval that it decided. */
  decided?: { run: string; node: string };
  /** For a preview: does at once what the action would go on to do later. */
  foresee?(): Pausable<void>;
}

/** One item of a batch. */
export interface Step {
  project: string;
  taskId: number | null;
  /** What it acts on, in words. */
  subject: string;
  /** The period and the payload, if it sends an event. */
  sent?: unknown;
  /** Its refusal is the whole batch's. */
  essential?: boolean;
  act(ledger: Ledger): Outcome | undefined;
}

export function unchangedUnless(hasChanged: boolean, why: string): Outcome {
  return hasChanged ? {} : { unchanged: why };
}
