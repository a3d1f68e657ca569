export type { Explanation, Reason } from "./rules/why/reason.ts";
export type { SimulatedRun } from "./simulation/report.ts";
export { type RunTaskOptions, runTask, type TaskResult } from "./simulation/run-task.ts";
export {
  type Declarations,
  type SimulatedNotice,
  type Simulation,
  type SimulationOptions,
  simulate,
} from "./simulation/simulation.ts";
