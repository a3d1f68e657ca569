// Task queues, workflows and Schedules are named after their project. So in one namespace, a project's name belongs
// to one installation, which records that in the memo of a workflow that stays open and that no worker runs.
import { type Client, WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from "@temporalio/client";
import { Refusal } from "../rules/refusal.ts";
import { claimWorkflowId } from "./ids.ts";

export interface Claimant {
  id: string;
  copy: string;
}

export async function namespaceId(client: Client): Promise<string> {
  const { namespace } = client.options;
  const { namespaceInfo } = await client.workflowService.describeNamespace({ namespace });
  return namespaceInfo?.id || namespace;
}

/** Claims the project's name in the client's namespace, or refuses if another installation has it. */
export async function claimProject(client: Client, project: string, claimant: Claimant): Promise<void> {
  if (await checkClaim(client, project, claimant)) return;
  const workflowId = claimWorkflowId(project);
  try {
    await client.workflow.start("claim", {
      workflowId,
      taskQueue: workflowId,
      memo: { id: claimant.id, copy: claimant.copy },
      staticSummary: "Keeps other Tidegate installations from using this project's name. It needs no worker.",
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    await claimProject(client, project, claimant);
  }
}

/** True if the claim is the claimant's, and false if nobody has one. Refuses if it is another installation's. */
export async function checkClaim(client: Client, project: string, claimant: Claimant): Promise<boolean> {
  const workflowId = claimWorkflowId(project);
  const claim = await client.workflow
    .getHandle(workflowId)
    .describe()
    .catch((error) => (error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error)));
  if (claim?.status.name !== "RUNNING") return false;
  const { id, copy } = claim.memo ?? {};
  if (id === claimant.id && copy === claimant.copy) return true;

  const owner = id === claimant.id ? "the database that this one is a copy of" : `another installation (${id})`;
  throw new Refusal(
    "conflict",
    `In Temporal's namespace "${client.options.namespace}", project "${project}" belongs to ${owner}. The two would take each other's work.`,
    {
      fix: `Give this installation a namespace of its own, in TEMPORAL_NAMESPACE. If the other one is gone for good, terminate the workflow "${workflowId}" in Temporal, and try again.`,
    },
  );
}
