import type { NodeContext } from "../../definitions/declare/context.ts";
import type { NodeSpec } from "../../rules/manifest.ts";
import type { NodeJob, NodeServices } from "./contract.ts";

/** How long a node has to stop, once told to. Then a process is killed, and a function is abandoned. */
export const GRACE_MS = 10_000;

/** What a runner returns to be called again when the run that it invoked has ended. */
export const SUSPENDED = Symbol("suspended");

/** One attempt at a node of some kind. */
export interface NodeCall<Settings> {
  /** What the kind's schema made of the node's own options. */
  settings: Settings;
  /** The node as the manifest holds it. */
  spec: NodeSpec;
  /** The absolute path of the declaring file's folder. */
  directory: string;
  context: NodeContext;
  job: NodeJob;
  /** These redact and filter, and their `signal` is also aborted by a timeout. */
  services: NodeServices;
  graceMs: number;
  /** A stopped node is not abandoned until `work` has settled. Use it only for work that is sure to end. */
  protectFromAbandon<Result>(work: Promise<Result>): Promise<Result>;
}
