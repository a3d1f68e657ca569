// The same pipeline, written by hand as Temporal's samples teach, with its records kept by local activities.
import {
  condition,
  continueAsNew,
  defineSignal,
  executeChild,
  getExternalWorkflowHandle,
  proxyActivities,
  proxyLocalActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Activities } from "./activities.ts";

/** As Tidegate's. With the default of 10 s, a burst on a slow server makes workflow tasks time out and run again. */
export const WORKFLOW_TASK_TIMEOUT = "20s";

/** A sliding window, as in the samples. Of 2, 4, 8, 20 and 200, this size gave the fastest burst. */
const CHILDREN_AT_ONCE = 8;

export const inputReady = defineSignal<[period: string]>("inputReady");

const activities = proxyActivities<Activities>({ startToCloseTimeout: "2m" });
const { recordStart, recordEnd } = proxyLocalActivities<Activities>({ startToCloseTimeout: "2m" });

export interface RunInput {
  task: string;
  period: string;
  stages: string[][];
}

export interface GroupInput extends Pick<RunInput, "stages"> {
  tasks: string[];
  /** The workflow of the group that waits for this one. */
  next: string | undefined;
}

/** The floor: bare activities in one workflow, with no records. */
export async function nodes({ task, period, stages }: RunInput): Promise<void> {
  for (const stage of stages) await Promise.all(stage.map((node) => activities.node(task, node, period)));
}

export async function run(input: RunInput): Promise<void> {
  const { task, period } = input;
  await recordStart(task, period);
  try {
    await nodes(input);
  } catch (error) {
    await recordEnd(task, period, "failed");
    throw error;
  }
  await recordEnd(task, period, "succeeded");
}

export async function group(input: GroupInput, periods: string[] = []): Promise<void> {
  const { tasks, next, ...common } = input;
  setHandler(inputReady, (period) => void periods.push(period));
  while (!workflowInfo().continueAsNewSuggested) {
    await condition(() => periods.length > 0);
    const period = periods.shift() as string;
    const waiting = tasks.values();
    let failed = false;
    const lane = async (): Promise<void> => {
      for (const task of waiting) {
        await executeChild(run, {
          workflowId: `${workflowInfo().taskQueue}/${task}/${period}`,
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
          args: [{ task, period, ...common }],
        }).catch(() => {
          failed = true;
        });
      }
    };
    await Promise.all(Array.from({ length: CHILDREN_AT_ONCE }, lane));
    if (next && !failed) await getExternalWorkflowHandle(next).signal(inputReady, period);
  }
  await continueAsNew<typeof group>(input, periods);
}
