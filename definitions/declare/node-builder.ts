import { approvalKind } from "../../builtins/nodes/approval/declare.ts";
import { branchKind } from "../../builtins/nodes/branch/declare.ts";
import { checkKind } from "../../builtins/nodes/check/declare.ts";
import { type FunctionMethod, functionKind } from "../../builtins/nodes/function/declare.ts";
import { httpKind } from "../../builtins/nodes/http/declare.ts";
import { invokeKind } from "../../builtins/nodes/invoke/declare.ts";
import { jobKind } from "../../builtins/nodes/job/declare.ts";
import { joinKind } from "../../builtins/nodes/join/declare.ts";
import { forEachKind, whileKind } from "../../builtins/nodes/loops/declare.ts";
import { notifyKind } from "../../builtins/nodes/notify/declare.ts";
import { pythonKind, shellKind } from "../../builtins/nodes/script/declare.ts";
import { sleepKind } from "../../builtins/nodes/sleep/declare.ts";
import { sqlKind } from "../../builtins/nodes/sql/declare.ts";
import { syncKind } from "../../builtins/nodes/sync/declare.ts";
import { isNodeKind, type NodeKind } from "../../extend/node-kind.ts";
import type { NodeMethod } from "../../extend/node-signature.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { nameOf } from "./declaration.ts";
import type { NodeDeclaration } from "./declared.ts";
import { NodeHandle } from "./node.ts";
import { siteOf } from "./site.ts";

const BUILT_IN = {
  function: functionKind,
  shell: shellKind,
  python: pythonKind,
  sql: sqlKind,
  sync: syncKind,
  check: checkKind,
  http: httpKind,
  notify: notifyKind,
  branch: branchKind,
  forEach: forEachKind,
  while: whileKind,
  invoke: invokeKind,
  job: jobKind,
  sleep: sleepKind,
  approval: approvalKind,
  join: joinKind,
};

/** Declares a task's nodes. `node(name, { run })` is a function node, and `node.sql` is short for `node.use` of that kind. */
export interface NodeBuilder<Params = JsonObject> extends FunctionMethod<Params> {
  /** The function that declares a node of a kind made by `defineNodeKind`: `node.use(gzip)("pack", { path })`. */
  use<Kind extends NodeKind>(kind: Kind): NodeMethod<Kind, Params>;
  /** Runs a TypeScript function on the worker. */
  function: NodeMethod<typeof functionKind, Params>;
  /** Runs a bash script. */
  shell: NodeMethod<typeof shellKind, Params>;
  /** Runs a Python script. */
  python: NodeMethod<typeof pythonKind, Params>;
  /** Runs SQL statements on a connection. */
  sql: NodeMethod<typeof sqlKind, Params>;
  /** Copies rows between tables and files. */
  sync: NodeMethod<typeof syncKind, Params>;
  /** Tests the data, and blocks or warns. */
  check: NodeMethod<typeof checkKind, Params>;
  /** Makes an HTTP request. */
  http: NodeMethod<typeof httpKind, Params>;
  /** Sends a message to a channel. */
  notify: NodeMethod<typeof notifyKind, Params>;
  /** Chooses one of several cases, which later nodes follow with `when`. */
  branch: NodeMethod<typeof branchKind, Params>;
  /** Runs a function for each item of a list. */
  forEach: NodeMethod<typeof forEachKind, Params>;
  /** Runs a function for as long as a condition holds. */
  while: NodeMethod<typeof whileKind, Params>;
  /** Runs another task, and waits for it. */
  invoke: NodeMethod<typeof invokeKind, Params>;
  /** Starts work somewhere else, and waits for it without a worker slot. */
  job: NodeMethod<typeof jobKind, Params>;
  /** Waits for a duration, or until an instant. */
  sleep: NodeMethod<typeof sleepKind, Params>;
  /** Waits for a person to approve or reject. */
  approval: NodeMethod<typeof approvalKind, Params>;
  /** Does nothing, so that others can wait for several nodes as one. */
  join: NodeMethod<typeof joinKind, Params>;
}

/** A builder that adds what it is told to `nodes`. */
export function nodeBuilder(nodes: NodeDeclaration[]): NodeBuilder<never> {
  const methodFor = (kind: NodeKind): ((name: string, options: unknown) => NodeHandle) =>
    function declare(name, options = {}) {
      const node = { name: nameOf(name), kind, options, site: siteOf(declare) };
      nodes.push(node);
      return new NodeHandle(node);
    };
  const use = (kind: unknown, ...extra: unknown[]): unknown => {
    if (isNodeKind(kind) && extra.length === 0) return methodFor(kind);
    throw new TypeError('node.use takes only what defineNodeKind() returns. Write node.use(kind)("name", { … }).');
  };
  const methods = Object.fromEntries(Object.entries(BUILT_IN).map(([name, kind]) => [name, methodFor(kind)]));
  return Object.assign(methodFor(functionKind), methods, { use }) as unknown as NodeBuilder<never>;
}
