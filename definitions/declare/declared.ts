// Nodes and tasks with their code, before and after they are compiled.
import type { z } from "zod";
import type { NodeKind } from "../../extend/node-kind.ts";
import type { NodeSpec, TaskSpec } from "../../rules/manifest.ts";
import type { Site } from "./site.ts";

/** One call of the node builder, not yet checked. */
export interface NodeDeclaration {
  name: string;
  kind: NodeKind;
  options: unknown;
  site: Site;
}

/** A compiled node with its code, for `activities/nodes` to execute. */
export interface DeclaredNode<Settings = unknown> {
  spec: NodeSpec;
  kind: NodeKind<Settings>;
  /** As the user wrote them. */
  options: Record<string, unknown>;
  /** What the kind's schema made of its own options. */
  settings: Settings;
  /** The secrets that those name. */
  variables: string[];
  /** The absolute path of the declaring file's folder. */
  directory: string;
}

/** A compiled task with its code. */
export interface DeclaredTask {
  spec: TaskSpec;
  /** Checks a run's parameters and adds the defaults. */
  params: z.ZodType | undefined;
  /** By name, in the order of `spec.nodes`. */
  nodes: Map<string, DeclaredNode>;
  /** Rewrites the stack of an error that a node threw, so that it names the user's files and lines. */
  mapStack(stack: string): string;
}
