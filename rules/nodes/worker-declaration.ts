// Whether what a worker has loaded is what was deployed.
import type { Task } from "../catalog/catalog.ts";
import { environmentInWords, variablesInWords } from "../deploy/environment.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { NodeSpec } from "../manifest.ts";

/** A node as a worker loaded it. */
export interface WorkerDeclaration {
  node: NodeSpec;
  environment: string | undefined;
  /** The variables that the project read as it loaded. */
  variablesRead: string[] | undefined;
}

/** A run that started before a deploy may go on with earlier code, but none runs with code that was never deployed. */
export function mayRunCode(task: Task, run: Run, digest: string): boolean {
  const age = task.code.indexOf(digest);
  // A stored manifest with no hash of the task's code can match no worker's.
  if (age < 0) return task.spec.code === undefined;
  return age === 0 || run.version !== task.version;
}

/** Why this worker must not run the node, if it must not. `node` is as the run has it. */
export function differenceFromDeployed(
  ledger: Ledger,
  task: Task,
  node: NodeSpec,
  digest: string | null,
  { node: own, environment, variablesRead = [] }: WorkerDeclaration,
): string | undefined {
  const deployed = ledger.catalog.projects.get(task.project)?.deployment.environment?.name;
  // A worker from before the project had environments is judged by its code.
  if (environment !== undefined && environment !== deployed) {
    return `A worker has ${environmentInWords(environment)}, and the deploy has ${environmentInWords(deployed)}.`;
  }
  if (variablesRead.length === 0 || (digest !== null && task.code.includes(digest))) return undefined;
  const newest = task.spec.nodes.find(({ name }) => name === own.name);
  if (own.source === node.source || own.source === newest?.source) return undefined;
  return `A worker declares this node differently, and its declarations read ${variablesInWords(variablesRead)}.`;
}
