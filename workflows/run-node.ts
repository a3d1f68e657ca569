import { ActivityFailure, ApplicationFailure, scheduleActivity, scheduleLocalActivity } from "@temporalio/workflow";
import { type Dispatch, LOWEST_PRIORITY, NODE_FAILED, type Step } from "../rules/nodes/dispatch.ts";
import { parseShare } from "../rules/nodes/shares.ts";
import type { RunInput } from "./inputs.ts";

/** These retries are for lost workers and missing code. The rules count the user's attempts, and limit these. */
const retry = { initialInterval: "500ms", maximumInterval: "5s" } as const;

/** Runs one attempt at a node, as an activity that bears its name. */
export async function runNode(input: RunInput, { node, quick, resourceGroup }: Dispatch): Promise<Step> {
  const { project, runId, version, priority, heartbeatTimeoutMs } = input;
  const args = [{ project, runId, version, node }];
  const common = { retry, summary: node, cancellationType: "WAIT_CANCELLATION_COMPLETED" } as const;
  try {
    if (quick) return await scheduleLocalActivity<Step>("node", args, { ...common, startToCloseTimeout: "2m" });
    return await scheduleActivity<Step>("node", args, {
      ...common,
      ...(resourceGroup !== undefined && { taskQueue: `${project}/${resourceGroup}` }),
      priority: { priorityKey: priority },
      // An eager node skips the task queue, and so could pass nodes of higher priority that wait there.
      // It is also the queue that spreads a node's shares over the workers.
      allowEagerDispatch: priority < LOWEST_PRIORITY && !parseShare(node),
      // The worker and the sweep enforce the user's timeouts, and record why.
      startToCloseTimeout: "3650d",
      heartbeatTimeout: heartbeatTimeoutMs,
    });
  } catch (error) {
    const cause = error instanceof ActivityFailure ? error.cause : error;
    if (cause instanceof ApplicationFailure && cause.type === NODE_FAILED) return cause.details?.[0] as Step;
    throw error;
  }
}
