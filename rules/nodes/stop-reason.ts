import type { Run } from "../ledger/records.ts";

const MESSAGES = {
  timeout: "The node timed out.",
  termination: "The run was terminated.",
  shutdown: "The worker is shutting down.",
  reassignment: "The node is being given to another worker.",
  failure: "The node has failed, by an error that nothing caught.",
};

export type StopKind = keyof typeof MESSAGES;

/** Why a node's `signal` was aborted. Its `name` is `TimeoutError` or `AbortError`, as libraries expect. */
export class StopReason extends DOMException {
  /** After a `shutdown` or a `reassignment` the run goes on, so leave work elsewhere for the next worker to find. */
  readonly kind: StopKind;

  constructor(kind: StopKind, message: string = MESSAGES[kind]) {
    super(message, kind === "timeout" ? "TimeoutError" : "AbortError");
    this.kind = kind;
  }
}

/** A node's `signal`, whose `reason` says why it must stop. */
export interface NodeSignal extends AbortSignal {
  readonly reason: StopReason | undefined;
}

/** A signal that was aborted with anything else, such as a test's own, counts as a termination. */
export function stopReasonOf({ reason }: AbortSignal): StopReason {
  return reason instanceof StopReason ? reason : new StopReason("termination");
}

/** What the nodes of a run that was told to stop are told. */
export function stopReasonFor({ details: { stop } }: Run): StopReason {
  return stop?.status === "failed" ? new StopReason("timeout", "The run timed out.") : new StopReason("termination");
}
