// Hands out a node's shares, and calls the node again once all have ended.
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";
import type { TaskSpec } from "../manifest.ts";
import type { Dispatch, Step } from "./dispatch.ts";
import { graphOf } from "./graph.ts";
import { awaitsShares, declaredName, SPREAD_REASON, shareName, sharesOf } from "./shares.ts";
import { dispatchOf, type NodeEnd, newNode, stepOf } from "./step.ts";

export function spreadNode(ledger: Ledger, run: Run, spec: TaskSpec, record: NodeRun, count: number): Step {
  // With the node's attempts, a share knows the number of the one that it belongs to.
  const attempts = record.attempts.filter(({ lost }) => !lost);
  const names = Array.from({ length: count }, (_, index) => shareName(record.name, index));
  const shares = names.map((name) => ledger.nodes.by.name.find(name, record.runId) ?? newNode(ledger, run, name));
  const fresh = { attempts, losses: 0, attemptAt: null, endedAt: null, reason: null, timedOut: false };
  for (const share of shares) ledger.nodes.update(share, { ...fresh, status: "ready", readyAt: ledger.now });
  ledger.nodes.update(record, { status: "ready", readyAt: null, reason: SPREAD_REASON });
  return stepWith(ledger, run, spec, shares);
}

export function endShare(ledger: Ledger, run: Run, spec: TaskSpec, share: NodeRun, end: NodeEnd): Step {
  ledger.nodes.update(share, { ...end, endedAt: ledger.now });
  const name = declaredName(share.name);
  const record = ledger.nodes.by.name.find(name, share.runId);
  const isLast = sharesOf(ledger, share.runId, name).every(({ endedAt }) => endedAt !== null);
  if (!record || !awaitsShares(record) || !isLast) return stepOf(run, []);
  ledger.nodes.update(record, { readyAt: ledger.now, reason: null });
  return stepWith(ledger, run, spec, [record]);
}

/** The workflow ignores a node whose last answer it has not had yet, so it is also told to ask again. */
function stepWith(ledger: Ledger, run: Run, spec: TaskSpec, records: NodeRun[]): Step {
  const next = records.flatMap((record): Dispatch[] => {
    const node = graphOf(spec).nodes.get(record.name);
    return node ? [dispatchOf(ledger, run, node, record)] : [];
  });
  const step = stepOf(run, next);
  return step.next.length > 0 ? { ...step, more: true } : step;
}
