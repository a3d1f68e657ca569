// A node can spread an attempt over workers. Each share then has a record and a lease of its own, as a node has, but
// no place in the graph.
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun } from "../ledger/records.ts";
import type { NodeSpec } from "../manifest.ts";

export const MAX_SHARES = 32;
export const SPREAD_REASON = "Its work is spread over workers.";

export function shareName(node: string, index: number): string {
  return `${node}#${index + 1}`;
}

/** No declared name holds a `#`. */
export function parseShare(name: string): { node: string; index: number } | undefined {
  const [node = "", number] = name.split("#");
  return number === undefined ? undefined : { node, index: Number(number) - 1 };
}

/** The declared node that a record belongs to. */
export function declaredName(name: string): string {
  return parseShare(name)?.node ?? name;
}

/** Finds a share too, as a copy of its node. It makes one attempt, since it is the node that is retried. */
export class NodesByName extends Map<string, NodeSpec> {
  override get(name: string): NodeSpec | undefined {
    const own = super.get(name);
    const node = own ? undefined : super.get(declaredName(name));
    return node ? { ...node, name, quick: false, retry: { ...node.retry, attempts: 1 } } : own;
  }

  override has(name: string): boolean {
    return super.has(declaredName(name));
  }
}

/** It is not to be handed to a worker until its shares have ended. */
export function awaitsShares({ status, reason }: NodeRun): boolean {
  return status === "ready" && reason === SPREAD_REASON;
}

export function sharesOf({ nodes }: Ledger, runId: string, node: string): NodeRun[] {
  const share = (index: number): NodeRun | undefined => nodes.by.name.find(shareName(node, index), runId);
  return share(0) ? Array.from({ length: MAX_SHARES }, (_, index) => share(index) ?? []).flat() : [];
}

/** The errors of the shares that have ended for this attempt, `null` for each that succeeded. */
export function shareErrors(ledger: Ledger, runId: string, node: string, attempt: number): (string | null)[] {
  return sharesOf(ledger, runId, node)
    .filter(({ attempts, endedAt }) => endedAt !== null && attempts.filter(({ lost }) => !lost).length === attempt)
    .map(({ status, reason }) => (status === "succeeded" ? null : (reason ?? status)));
}
