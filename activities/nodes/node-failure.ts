import type { RetryAdvice } from "../../rules/nodes/attempt.ts";
import { Refusal } from "../../rules/refusal.ts";

/** What a `NodeFailure` may say besides its message. */
export interface NodeFailureOptions {
  /** What the user can do about it. It follows the message. */
  fix?: string;
  /**
   * `false` fails the node at once, whatever attempts are left. `{ afterMs }` holds the next attempt back for at
   * least that long. Left out, the node's own `retry` decides.
   */
  retry?: RetryAdvice;
  cause?: unknown;
}

/**
 * Fails a node, and says whether and when another attempt makes sense. It is logged without a stack.
 *
 * @example
 * throw new NodeFailure("The account is closed.", { retry: false });
 * throw new NodeFailure("The quota is used up.", { retry: { afterMs: 60_000 } });
 */
export class NodeFailure extends Refusal {
  readonly retry: RetryAdvice | undefined;

  constructor(message: string, { fix, retry, cause }: NodeFailureOptions = {}) {
    super(retry === false ? "invalid" : "unavailable", message, { fix });
    this.retry = retry;
    if (cause !== undefined) this.cause = cause;
  }
}
