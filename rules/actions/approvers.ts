// An approval that names its approvers must hold against the actions that count a period as done without running it.

import type { Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { NodeSpec } from "../manifest.ts";
import { labelOf } from "../partitions/partition.ts";
import { type Identity, isNamedBy, titleOf } from "../people.ts";
import { Refusal } from "../refusal.ts";

/** `run` is the one that would be marked. An approval that it has been given needs no second one. */
export function refuseMarkPastApproval(ledger: Ledger, who: Identity, task: Task, run: Run | undefined): void {
  const records = othersApprovals(task, who).map((node) => ({
    node,
    record: run && ledger.nodes.by.name.find(node.name, runId(run)),
  }));
  const open = records.find(({ record }) => record?.status !== "succeeded");
  if (open) throw refusal(who, `mark ${labelOf(task)} as succeeded`, open.node);
}

/** A dry run succeeds, and releases its downstream, without asking anyone. */
export function refuseDryRunPastApproval(who: Identity, task: Task): void {
  const [node] = othersApprovals(task, who);
  if (node) throw refusal(who, `put ${labelOf(task)} in dry-run mode`, node);
}

function othersApprovals({ spec }: Task, who: Identity): NodeSpec[] {
  return spec.nodes.filter(
    ({ approvers, disabled }) => approvers && !disabled && !approvers.some((entry) => isNamedBy(entry, who)),
  );
}

function refusal(who: Identity, deed: string, { name, approvers = [] }: NodeSpec): Refusal {
  return new Refusal("forbidden", `${titleOf(who)} may not ${deed}: that would pass its approval "${name}".`, {
    fix: `Ask ${approvers.join(" or ")}.`,
  });
}
