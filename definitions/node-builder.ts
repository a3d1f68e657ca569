import type { JsonObject } from "../rules/manifest.ts";
import { nameOf } from "./declaration.ts";
import { type FunctionMethod, functionKind } from "./function-node.ts";
import { type BranchMethod, branchKind } from "./kinds/branch.ts";
import { type HttpMethod, httpKind } from "./kinds/http.ts";
import { type InvokeMethod, invokeKind } from "./kinds/invoke.ts";
import { type JoinMethod, joinKind } from "./kinds/join.ts";
import { type ForEachMethod, forEachKind, type WhileMethod, whileKind } from "./kinds/loops.ts";
import { type NotifyMethod, notifyKind } from "./kinds/notify.ts";
import { pythonKind, type ScriptMethod, shellKind } from "./kinds/script.ts";
import { type SqlMethod, sqlKind } from "./kinds/sql.ts";
import { type SyncMethod, syncKind } from "./kinds/sync.ts";
import { type NodeDeclaration, NodeHandle, type NodeKind } from "./node.ts";
import { siteOf } from "./site.ts";

/** `node(name, { run })` declares a function node. Each method declares a node of the kind with its name. */
export interface NodeBuilder<Params = JsonObject> extends FunctionMethod<Params> {
  function: FunctionMethod<Params>;
  shell: ScriptMethod<Params>;
  python: ScriptMethod<Params>;
  sql: SqlMethod<Params>;
  sync: SyncMethod<Params>;
  http: HttpMethod<Params>;
  notify: NotifyMethod<Params>;
  branch: BranchMethod<Params>;
  forEach: ForEachMethod<Params>;
  while: WhileMethod<Params>;
  invoke: InvokeMethod<Params>;
  join: JoinMethod;
}

const KINDS: NodeKind[] = [
  functionKind,
  shellKind,
  pythonKind,
  sqlKind,
  syncKind,
  httpKind,
  notifyKind,
  branchKind,
  forEachKind,
  whileKind,
  invokeKind,
  joinKind,
];

/** A builder that adds what it is told to `nodes`. */
export function nodeBuilder(nodes: NodeDeclaration[]): NodeBuilder<never> {
  const methodFor = (kind: NodeKind): ((name: string, options: unknown) => NodeHandle) =>
    function declare(name, options = {}) {
      const node = { name: nameOf(name), kind, options, site: siteOf(declare) };
      nodes.push(node);
      return new NodeHandle(node);
    };
  const methods = Object.fromEntries(KINDS.map((kind) => [kind.name, methodFor(kind)]));
  return Object.assign(methodFor(functionKind), methods) as unknown as NodeBuilder<never>;
}
