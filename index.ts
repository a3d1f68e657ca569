export {
  type CalendarFile,
  type CalendarHandle,
  type CalendarOptions,
  calendar,
  calendarFile,
} from "./definitions/calendar.ts";
export type { ChannelHandle, Notify } from "./definitions/channel.ts";
export { type ConfigHandle, type ConfigOptions, config } from "./definitions/config.ts";
export type { Log, NodeContext, UpstreamRun } from "./definitions/context.ts";
export type { Duration } from "./definitions/duration.ts";
export { type EventHandle, type EventOptions, event, externalEvent } from "./definitions/event.ts";
export type { TriggerInput, TriggerOptions } from "./definitions/input.ts";
export { type ChannelOptions, channel } from "./definitions/kinds/channel.ts";
export { type Connection, type ConnectionOptions, connection } from "./definitions/kinds/connection.ts";
export { type ArrivedFile, type FileArrivedOptions, fileArrived } from "./definitions/kinds/file-arrived.ts";
export type { PollContext, PollOptions } from "./definitions/kinds/poll.ts";
export type { SyncOutput } from "./definitions/kinds/sync.ts";
export type { Row, Rows } from "./definitions/kinds/sync-steps.ts";
export type { Edge, NodeHandle, NodeOptions, RetryOptions } from "./definitions/node.ts";
export type { NodeBuilder } from "./definitions/node-builder.ts";
export {
  type GroupBuilder,
  type GroupHandle,
  type GroupOptions,
  type PlanHandle,
  type PlanOptions,
  plan,
} from "./definitions/plan.ts";
export { type ScheduleHandle, type ScheduleOptions, schedule } from "./definitions/schedule.ts";
export { externalTask, type TaskDefaults, type TaskHandle, type TaskOptions, task } from "./definitions/task.ts";
export type { Json, JsonObject } from "./rules/manifest.ts";
export type { RunPeriod } from "./rules/time/run-period.ts";
