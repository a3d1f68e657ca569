// `tidegate/extend`: what a kind of node, a channel, a database, a format or a storage is built from.
// The built-in ones under `builtins/` use these names and no others.

export { entriesOf, textOf } from "./activities/nodes/argument-text.ts";
export { contextOfPart, payloadFor, referenceTo } from "./activities/nodes/context.ts";
export type { Callback, DirtyRow, NodeJob, NodeServices } from "./activities/nodes/contract.ts";
export { fitted, messageOf, partFailed, retryAdviceOf } from "./activities/nodes/failure.ts";
export { fingerprintOf, seriesNamer } from "./activities/nodes/fingerprint.ts";
export { LINE_LENGTH, recordable } from "./activities/nodes/guarded-services.ts";
export { attemptItem } from "./activities/nodes/items.ts";
export { NodeFailure, type NodeFailureOptions } from "./activities/nodes/node-failure.ts";
export { OUTPUT_BYTES, toJson, tooLarge } from "./activities/nodes/output.ts";
export { endSession, guardSession } from "./activities/nodes/process-session.ts";
export type { NodeCall } from "./activities/nodes/runner.ts";
export { SUSPENDED } from "./activities/nodes/runner.ts";
export { readSecret } from "./activities/nodes/secrets.ts";
export { spreadOver } from "./activities/nodes/spread.ts";
export { type Waiting, type WaitOptions, waitFor } from "./activities/nodes/waiting.ts";
export type { NodeContext } from "./definitions/declare/context.ts";
export type { ChannelHandle, EventHandle, TaskHandle } from "./definitions/declare/handles.ts";
export type { MustBeJson } from "./definitions/declare/json-type.ts";
export type { ContextOf, Edges, Join, NodeHandle, NodeOptions, NoEdges } from "./definitions/declare/node.ts";
export type { ScheduleHandle } from "./definitions/declare/schedule.ts";
export {
  type Argument,
  type Arguments,
  argumentsSchema,
  type Computed,
  codeSchema,
  compute,
  computedSchema,
  declarationSchema,
  outputSchema,
  sourceOfOptions,
} from "./definitions/options/computed.ts";
export { oneOrMore, zoneSchema } from "./definitions/options/values.ts";
export { carryVariables, envNameSchema, optionalEnvNameSchema } from "./definitions/options/variables.ts";
export {
  type ChannelKind,
  type ChannelKindOptions,
  type ChannelSender,
  type Delivery,
  defineChannel,
  type Sent,
} from "./extend/channel.ts";
export type { Column, ColumnKind } from "./extend/column.ts";
export { type Database, type DatabaseDefinition, type DatabaseDriver, defineDatabase } from "./extend/database.ts";
export {
  type ClientSource,
  type DatabaseClient,
  OPEN_CLIENT,
  type SqlRunner,
  type SqlValues,
} from "./extend/database-client.ts";
export type { Dialect, StatementFault } from "./extend/dialect.ts";
export {
  defineFormat,
  type FileColumn,
  type FileOutput,
  type FileRow,
  type Format,
  type FormatDefinition,
  type FormatDriver,
  type FormatReader,
  type FormatWriter,
  type LoadedFormat,
  type ReadContext,
  type RowBatch,
  type WriteContext,
} from "./extend/format.ts";
export type { KindContext } from "./extend/kind-context.ts";
export { clipToBytes, type DigestEntry, type Message, plainText } from "./extend/message.ts";
export { defineNodeKind, type NodeKind, type NodeKindOptions, type NodeRunner } from "./extend/node-kind.ts";
export type { InferredSignature, NodeMethod, NodeSignature } from "./extend/node-signature.ts";
export { postJson } from "./extend/post-json.ts";
export { fitsNumber, parseJson, plainJson, RawJson, stringifyJson } from "./extend/raw-json.ts";
export { retryAfterMs } from "./extend/retry-after.ts";
export {
  allRows,
  bound,
  bytesOf,
  type Cell,
  type CopyScreen,
  type CopyStream,
  type DriverSession,
  hexOf,
  type Reference,
  type RowFault,
  type Selection,
  type Session,
  statementText,
  type Table,
  type TableColumn,
  type TransactionOutcome,
} from "./extend/session.ts";
export type { Statement } from "./extend/statement.ts";
export {
  type DraftFile,
  defineStorage,
  type FileInfo,
  type FileLock,
  type FolderEntry,
  type InputFile,
  type Storage,
  type StorageContext,
  type StorageDefinition,
  type StorageDriver,
  type StorageSession,
} from "./extend/storage.ts";
export { type Duration, delaySchema, readDuration } from "./rules/manifest/duration.ts";
export type { EventSpec, Grain, Json, JsonObject } from "./rules/manifest.ts";
export { type CheckResult, MAX_SAMPLE_ROWS } from "./rules/nodes/check-result.ts";
export type { ItemReport } from "./rules/nodes/items.ts";
export { preferringTls } from "./rules/postgres-url.ts";
export { Refusal } from "./rules/refusal.ts";
export type { Period } from "./rules/time/period.ts";
export { grainOf, periodAt, periodOfKey, periodsIn } from "./rules/time/period.ts";
export { runPeriod } from "./rules/time/run-period.ts";
export { durationInWords } from "./rules/time/words.ts";
export { instantOfWall, wallAt } from "./rules/time/zone.ts";
