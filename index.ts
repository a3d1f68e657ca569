export { NodeFailure } from "./activities/nodes/node-failure.ts";
export {
  type Connection,
  type ConnectionOptions,
  connectionInWords,
  connectionSchema,
} from "./builtins/databases/connection.ts";
export { connection } from "./builtins/databases/declare.ts";
export { withTransaction } from "./builtins/databases/with-transaction.ts";
export type { PollContext, PollOptions } from "./builtins/nodes/poll/declare.ts";
export { type ArrivedFile, type FileArrivedOptions, fileArrived } from "./builtins/nodes/poll/file-arrived.ts";
export { type PagedApiOptions, type Paging, pagedApi } from "./builtins/nodes/sync/api/declare.ts";
export type { RowsContext } from "./builtins/nodes/sync/code/declare.ts";
export type { CursorOptions } from "./builtins/nodes/sync/cursor/declare.ts";
export type { SyncOutput } from "./builtins/nodes/sync/declare.ts";
export type { Row, Rows } from "./builtins/nodes/sync/declare-steps.ts";
export {
  type CalendarFile,
  type CalendarFileOptions,
  type CalendarOptions,
  calendar,
  calendarFile,
} from "./definitions/calendar/calendar.ts";
export type { CalendarHandle } from "./definitions/declare/calendar-handle.ts";
export type { Notify } from "./definitions/declare/channel.ts";
export { type ChannelOptions, channel } from "./definitions/declare/channel.ts";
export { type ConfigHandle, type ConfigOptions, config } from "./definitions/declare/config.ts";
export type { Log, NodeContext, UpstreamRun } from "./definitions/declare/context.ts";
export { type DimensionOptions, dimension } from "./definitions/declare/dimension.ts";
export { environments } from "./definitions/declare/environments.ts";
export { type EventOptions, event, externalEvent } from "./definitions/declare/event.ts";
export type { ChannelHandle, EventHandle, TaskHandle } from "./definitions/declare/handles.ts";
export type { Edge, NodeHandle, NodeOptions, RetryOptions } from "./definitions/declare/node.ts";
export type { NodeBuilder } from "./definitions/declare/node-builder.ts";
export type { DimensionHandle } from "./definitions/declare/partition.ts";
export {
  type GroupBuilder,
  type GroupHandle,
  type GroupOptions,
  type PlanHandle,
  type PlanOptions,
  plan,
} from "./definitions/declare/plan.ts";
export { type ScheduleHandle, type ScheduleOptions, schedule } from "./definitions/declare/schedule.ts";
export { type Secrets, type SecretsProvider, secretFiles } from "./definitions/declare/secrets.ts";
export { externalTask, type TaskDefaults, type TaskOptions, task } from "./definitions/declare/task.ts";
export type { TriggerInput, TriggerOptions } from "./definitions/declare/trigger-options.ts";
export type { DatabaseClient, SqlRunner } from "./extend/database-client.ts";
export type { RunOutcome } from "./rules/ledger/records.ts";
export type { Duration } from "./rules/manifest/duration.ts";
export type { Json, JsonObject } from "./rules/manifest.ts";
export type { StopReason } from "./rules/nodes/stop-reason.ts";
export type { RunPeriod } from "./rules/time/run-period.ts";
