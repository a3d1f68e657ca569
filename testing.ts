export type { ConformanceCase } from "./extend/conformance/case.ts";
export { type ChannelExample, channelConformance } from "./extend/conformance/channel.ts";
export { type DatabaseExample, databaseConformance } from "./extend/conformance/database.ts";
export type { SampledType } from "./extend/conformance/database-values.ts";
export { type FormatUnderTest, formatConformance } from "./extend/conformance/format.ts";
export { type ExampleNodes, type NodeKindExamples, nodeKindConformance } from "./extend/conformance/node-kind.ts";
export {
  type HttpServiceOptions,
  httpService,
  type ServiceBehaviour,
  type StandInService,
} from "./extend/conformance/stand-in-service.ts";
export { type StorageUnderTest, storageConformance } from "./extend/conformance/storage.ts";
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
