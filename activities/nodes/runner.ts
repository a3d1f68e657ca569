import type { NodeContext } from "../../definitions/context.ts";
import type { DeclaredNode } from "../../definitions/node.ts";
import type { NodeJob, NodeServices } from "./contract.ts";

/** How long a node has to stop, once told to. Then a process is killed, and a function is abandoned. */
export const GRACE_MS = 10_000;

/** What a runner returns to be called again when the run that it invoked has ended. */
export const SUSPENDED = Symbol("suspended");

/** One attempt at a node of some kind. */
export interface NodeCall<Settings> extends Pick<DeclaredNode<Settings>, "settings" | "spec" | "directory"> {
  context: NodeContext;
  job: NodeJob;
  /** These redact and filter, and their `signal` is also aborted by a timeout. */
  services: NodeServices;
  graceMs: number;
  /** Keeps the node from being abandoned while `work` is unsettled. Only for work that is sure to end. */
  seeThrough<Result>(work: Promise<Result>): Promise<Result>;
}

/** Returns the node's output, or throws its failure. A `Refusal` is logged without a stack. */
export type Runner<Settings> = (call: NodeCall<Settings>) => unknown;
