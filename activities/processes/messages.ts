// What a worker and one of its node processes say to each other.
import type { Snapshot } from "../../definitions/load/evaluate.ts";
import { DefinitionFaults, type Fault, messageOf } from "../../definitions/options/faults.ts";
import type { Message } from "../../extend/message.ts";
import type { ChannelSpec, LogLevel, Manifest } from "../../rules/manifest.ts";
import type { StopKind } from "../../rules/nodes/stop-reason.ts";
import { Refusal, type RefusalKind } from "../../rules/refusal.ts";
import type { NodeJob, NodeOutcome, NodeStatistics } from "../nodes/contract.ts";
import type { MissingVariables } from "../nodes/missing-variables.ts";

/** The first process loads a project from its folder. Later ones load what it found, though the files may have changed. */
export type Source = { directory: string } | { snapshot: Snapshot };

export interface LoadedProject {
  manifest: Manifest;
  files: string[];
  snapshot: Snapshot;
  missing: MissingVariables;
  variablesRead: string[];
  /** Whether it has a secrets provider. */
  hasProvider: boolean;
}

/** Whatever calls users' code: a node, or a project's own kind of channel. */
export type Work = { task: string; job: NodeJob } | { channel: ChannelSpec; message: Message };

/** The `NodeServices` that give an answer. */
export const CALLS = [
  "keepDirtyRows",
  "recordCheck",
  "recentCheckValues",
  "finishedItems",
  "resumedItems",
  "finishItem",
  "reportItems",
  "sendEvent",
  "upstream",
  "invoke",
  "listMembers",
  "notify",
  "openCallback",
] as const;
export type Call = (typeof CALLS)[number] | "takeSlot" | "freeSlot";

export type ToChild =
  | { type: "load"; source: Source }
  | { type: "ping" }
  | { type: "run"; id: number; work: Work; secretNames: string[] }
  | { type: "stop"; id: number; kind: StopKind; message: string }
  | { type: "answer"; callId: number; value?: unknown; error?: SentError };

export type ToWorker =
  | { type: "loaded"; project?: LoadedProject }
  | { type: "not-loaded"; error: SentError }
  /** `hasLeftovers`: nodes that have ended left timers behind. */
  | { type: "pong"; hasLeftovers: boolean }
  | { type: "log"; id: number; level: LogLevel; message: string; item?: string | undefined }
  | { type: "report"; id: number; statistics: NodeStatistics }
  | { type: "call"; id: number; callId: number; name: Call; args: unknown[] }
  | ({ type: "done"; id: number } & Done)
  | { type: "stray-error"; stack: string; id?: number | undefined }
  | { type: "exiting"; stack: string };

export interface Done {
  outcome: NodeOutcome;
  /** The node ignored its signal, and is still running. */
  isAbandoned: boolean;
  /** The share of the node's time for which the process was computing, for this node or another. */
  busyShare: number;
  /** Of the process's heap limit. */
  heapShare: number;
  /** The variables that the process has read as secrets. */
  secretNames: string[];
}

/** An error loses its class on the way between processes. */
export interface SentError {
  message: string;
  refusal?: { kind: RefusalKind; fix: string | undefined; field: string | undefined };
  faults?: Fault[];
}

export function toSent(error: unknown): SentError {
  const message = messageOf(error);
  if (error instanceof DefinitionFaults) return { message, faults: error.faults };
  if (error instanceof Refusal) return { message, refusal: { kind: error.kind, fix: error.fix, field: error.field } };
  return { message };
}

export function fromSent({ message, refusal, faults }: SentError): Error {
  if (faults) return new DefinitionFaults(faults);
  return refusal ? new Refusal(refusal.kind, message, refusal) : new Error(message);
}
