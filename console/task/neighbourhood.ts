import { call } from "../client/request.ts";
import type { Graph } from "../client/types.ts";
import { fullName } from "../state/address.ts";

export interface Asked {
  name: string;
  period: string;
  up: number;
  down: number;
  /** Each is `up:ID` or `down:ID`, in the order in which they were expanded. */
  expanded: string[];
}

/** The graph around a task, with one more level at each vertex that was expanded. */
export async function neighbourhood({ name, expanded, ...query }: Asked, signal: AbortSignal): Promise<Graph> {
  let graph = await call("GET /v1/tasks/{name}/graph", { params: { name }, query }, signal);
  for (const each of expanded) {
    const side = each.startsWith("up:") ? "up" : "down";
    const vertex = graph.vertices.find(({ id }) => each === `${side}:${id}`);
    if (!vertex) continue;
    const near = { up: 0, down: 0, [side]: 1, period: vertex.period ?? undefined };
    graph = merged(
      graph,
      await call("GET /v1/tasks/{name}/graph", { params: { name: fullName(vertex) }, query: near }, signal),
    );
  }
  return graph;
}

/** A vertex has more on a side only if both answers say so. */
export function merged(known: Graph, added: Graph): Graph {
  const vertices = new Map(known.vertices.map((vertex) => [vertex.id, vertex]));
  for (const vertex of added.vertices) {
    const first = vertices.get(vertex.id) ?? vertex;
    vertices.set(vertex.id, {
      ...first,
      moreUp: first.moreUp && vertex.moreUp,
      moreDown: first.moreDown && vertex.moreDown,
    });
  }
  return {
    vertices: [...vertices.values()],
    edges: [...known.edges, ...added.edges],
    hidden: Math.max(known.hidden, added.hidden),
    truncated: known.truncated || added.truncated,
  };
}
