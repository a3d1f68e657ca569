import type { Step } from "../rules/nodes/dispatch.ts";
import type { Services } from "./services.ts";

/** Fewer nodes than this would save less than it costs to count the workers. */
const WIDE = 8;

/** Lets a wide step skip the task queue if the project has one worker. Among several, the queue spreads the load. */
export async function eagerIfAlone({ temporal }: Services, project: string, step: Step): Promise<Step> {
  if (step.next.filter(({ quick, resourceGroup }) => !quick && resourceGroup === undefined).length < WIDE) return step;
  // A worker whose slots are full does not poll, so every one that Temporal still lists counts.
  const workers = await temporal.workersOf(project, null, Number.POSITIVE_INFINITY).catch(() => undefined);
  return workers === 1 ? { ...step, next: step.next.map((dispatch) => ({ ...dispatch, eager: true })) } : step;
}
