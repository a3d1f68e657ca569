// What follows when a run's workflow closes early. A workflow that was terminated in Temporal can do nothing more, so
// the clean-up of a stopped run always has a second workflow, which is like any other.
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { TaskSpec } from "../manifest.ts";
import { graphOf } from "./graph.ts";
import { outcomeOf } from "./outcome.ts";
import { beginCleanUp, closeRun, openFinallyNodes, terminateNode } from "./step.ts";
import { beginCancel, needsCancel } from "./wait.ts";

const CLEAN_UP_SUFFIX = "~finally";
/** A node learns from its next heartbeat that its workflow has gone, and then has ten seconds to stop. */
export const ORPHAN_STOPS_WITHIN_MS = 15_000;

export interface ClosedWorkflow {
  id: string;
  reason: string;
  /** It did not wait for its nodes to stop. */
  wasAbrupt?: boolean;
}

/** Ends the run, or hands it to a second workflow if it has to clean up. Repeating it changes nothing. */
export function closeWorkflow(ledger: Ledger, run: Run, spec: TaskSpec, workflow: ClosedWorkflow): void {
  if (run.stage !== "running" || run.workflowId !== workflow.id) return;
  const { reason, wasAbrupt } = workflow;
  // To close the clean-up's own workflow is the one way to cut a clean-up short.
  if (workflow.id.endsWith(CLEAN_UP_SUFFIX)) return closeRun(ledger, run, reason);

  if (!run.details.cleanUp) {
    const { finallyNodes } = graphOf(spec);
    const unfinished = ledger.nodes.by.unfinished.list(runId(run));
    // Jobs are cancelled before the `finally` nodes start, which may take away what the jobs run on.
    const nodesLeft = finallyNodes.length + unfinished.filter(needsCancel).length;
    if (nodesLeft === 0) return closeRun(ledger, run, reason);
    const hasOrphans = wasAbrupt && unfinished.some(({ status }) => status === "running");
    for (const record of unfinished) {
      if (needsCancel(record)) beginCancel(ledger, record, null);
      else terminateNode(ledger, record);
    }
    beginCleanUp(ledger, run, outcomeOf(run, reason), ledger.now + (hasOrphans ? ORPHAN_STOPS_WITHIN_MS : 0));
    ledger.runs.update(run, { nodesLeft });
    openFinallyNodes(ledger, run, spec);
    if (run.stage !== "running") return;
  }
  ledger.runs.update(run, { workflowId: `${workflow.id}${CLEAN_UP_SUFFIX}` });
  ledger.effects.push({ kind: "start", run });
}
