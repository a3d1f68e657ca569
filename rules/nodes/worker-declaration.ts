// A worker whose code has never been deployed is taken to be ahead of the deploy, and may run nodes. That is not safe
// if it is another environment's worker, or if its declarations depend on its variables.
import type { Task } from "../catalog/catalog.ts";
import { environmentInWords, variablesInWords } from "../deploy/environment.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeSpec } from "../manifest.ts";

/** A node as a worker loaded it. */
export interface WorkerDeclaration {
  node: NodeSpec;
  environment: string | undefined;
  /** The variables that the project read as it loaded. */
  variablesRead: string[] | undefined;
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
