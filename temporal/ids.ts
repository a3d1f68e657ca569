// Temporal's names for our things. Our names hold no slash, so no two of these can be equal.

export function taskQueue(project: string, resourceGroup: string | null = null): string {
  return resourceGroup === null ? project : `${project}/${resourceGroup}`;
}

export function groupWorkflowId(project: string, trigger: string): string {
  return `${project}/group:${trigger}`;
}

export function backfillWorkflowId(project: string, backfill: string): string {
  return `${project}/backfill:${backfill}`;
}

export function scheduleId(project: string, schedule: string): string {
  return `${project}/${schedule}`;
}

export function tickWorkflowId(project: string, schedule: string): string {
  return `${project}/tick:${schedule}`;
}

export function claimWorkflowId(project: string): string {
  return `${project}/installation:claim`;
}
