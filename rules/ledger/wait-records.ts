// What is recorded of a node that waits. It belongs to one attempt: the next starts without any of it.
import type { Json } from "../manifest.ts";

/** What a node asks for when it starts to wait. */
export interface WaitRequest {
  /** Continues "It waits for", as in `job 4711`. */
  readonly for: string;
  /** `null`: only an answer or the node's timeout ends the wait. */
  readonly delayMs: number | null;
  /** What the kind is given back on its next call. */
  readonly state: Json;
  /** The secrets in `state`. */
  readonly secrets?: readonly string[];
  /** A sentence about how it is going. */
  readonly note?: string;
  /** Something runs elsewhere, which must be cancelled if the attempt is given up. */
  readonly isCancellable?: boolean;
  /** The next call may be repeated after a lost worker, even if the node is not idempotent. */
  readonly isRepeatable?: boolean;
  /** A run without a server need not sit it out. */
  readonly isSkippable?: boolean;
  readonly question?: Question;
}

/** What a person is asked to approve or reject. */
export interface Question {
  /** Names or owners of tokens. `null` is any operator of the task. */
  readonly approvers: readonly string[] | null;
  readonly text: string;
}

export interface Wait extends Omit<WaitRequest, "delayMs"> {
  /** When the attempt first waited. */
  readonly since: number;
  /** When the node is called again, if nothing answers it before. */
  readonly until: number | null;
  /** The node has been called with its answer. If it waits again, that answer is spent. */
  readonly sawAnswer?: true;
  readonly cancelling?: Cancelling;
}

/** The attempt has been given up, and ends once what it started has been cancelled. */
export interface Cancelling {
  /** How the attempt fails then. `null` if its whole run was stopped. */
  readonly failure: Readonly<{ message: string; timedOut: boolean; isFinal: boolean }> | null;
  readonly failedTries: number;
  readonly since: number;
}

/** What ends a wait from outside: a person's decision, or a callback. */
export type Answer =
  | Readonly<{ kind: "decision"; at: number; approved: boolean; by: string; note: string | null }>
  | Readonly<{ kind: "output"; at: number; output: Json }>
  | Readonly<{ kind: "error"; at: number; error: string }>;
