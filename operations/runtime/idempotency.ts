import { digest } from "../../rules/deploy/digest.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Json } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";

export interface OnceKey {
  /** Who sent the key, and for what. The same key in another scope is another request. */
  scope: string;
  key: string;
  /** The same key with another request is refused. */
  request: unknown;
}

/** Does something once for a key, and gives its JSON answer again to whoever repeats the request. */
export function once<Answer>(ledger: Ledger, given: OnceKey | undefined, act: () => Answer): Answer | Awaited<Answer> {
  if (!given) return act();
  const key = `${given.scope} ${digest(given.key)}`;
  const asked = digest(given.request);
  const receipt = ledger.receipts.by.key.find(key);
  if (!receipt) {
    const keep = <Value>(answer: Value): Value => {
      ledger.receipts.insert({ key, digest: asked, answer: answer as Json, createdAt: ledger.now });
      return answer;
    };
    const acting = act();
    return acting instanceof Promise ? (acting.then(keep) as Answer) : keep(acting);
  }
  if (receipt.digest === asked) return receipt.answer as Awaited<Answer>;
  throw new Refusal("invalid", "That Idempotency-Key was already used for a different request.", {
    field: "Idempotency-Key",
    fix: "Use a new key for each new request.",
  });
}
