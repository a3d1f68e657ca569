import type { EdgeSpec, NodeSpec, TaskSpec } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { NodesByName, parseShare } from "./shares.ts";

export interface Graph {
  nodes: Map<string, NodeSpec>;
  /** The edges that leave each node, of those that `edgesAwaited` gives. */
  successors: Map<string, { edge: EdgeSpec; to: NodeSpec }[]>;
  finallyNodes: NodeSpec[];
}

const graphs = new WeakMap<TaskSpec, Graph>();

export function graphOf(spec: TaskSpec): Graph {
  let graph = graphs.get(spec);
  if (graph) return graph;
  graph = { nodes: new NodesByName(), successors: new Map(), finallyNodes: spec.nodes.filter((node) => node.finally) };
  for (const to of spec.nodes) {
    graph.nodes.set(to.name, to);
    graph.successors.set(to.name, []);
    for (const edge of edgesAwaited(graph, to)) graph.successors.get(edge.node)?.push({ edge, to });
  }
  graphs.set(spec, graph);
  return graph;
}

/** A `finally` node starts after all ordinary nodes anyway, so only its edges from other `finally` nodes order it. */
export function edgesAwaited({ nodes }: Graph, node: NodeSpec): EdgeSpec[] {
  return node.finally ? node.after.filter((edge) => nodes.get(edge.node)?.finally) : node.after;
}

export function nodeNamed(spec: TaskSpec, name: string): NodeSpec {
  const node = graphOf(spec).nodes.get(name);
  if (node && !parseShare(name)) return node;
  const some = spec.nodes.slice(0, 10).map((each) => each.name);
  throw new Refusal("invalid", `Task "${spec.name}" has no node "${name}".`, {
    fix: `Its nodes include ${some.join(", ")}.`,
  });
}

/** A node and its ancestors. */
export function nodesUntil(spec: TaskSpec, name: string): Set<string> {
  const { nodes } = graphOf(spec);
  const names = new Set([name]);
  for (const each of names) for (const edge of nodes.get(each)?.after ?? []) names.add(edge.node);
  return names;
}
