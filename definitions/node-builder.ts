import type { JsonObject } from "../rules/manifest.ts";
import { type FunctionMethod, functionKind } from "./function-node.ts";
import { type NodeDeclaration, NodeHandle, type NodeKind } from "./node.ts";
import { siteOf } from "./site.ts";

/** `node(name, { run })` declares a function node. Each method declares a node of the kind with its name. */
export interface NodeBuilder<Params = JsonObject> extends FunctionMethod<Params> {
  function: FunctionMethod<Params>;
}

const KINDS: NodeKind[] = [functionKind];

/** A builder that adds what it is told to `nodes`. */
export function nodeBuilder(nodes: NodeDeclaration[]): NodeBuilder<never> {
  const methodFor = (kind: NodeKind): ((name: string, options: unknown) => NodeHandle) =>
    function declare(name, options = {}) {
      const node = { name, kind, options, site: siteOf(declare) };
      nodes.push(node);
      return new NodeHandle(node);
    };
  const methods = Object.fromEntries(KINDS.map((kind) => [kind.name, methodFor(kind)]));
  return Object.assign(methodFor(functionKind), methods) as unknown as NodeBuilder<never>;
}
