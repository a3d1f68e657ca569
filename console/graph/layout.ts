import { Graph, layout } from "@dagrejs/dagre";
import { CARD } from "./card-size.ts";

/** Past this many cards and links, the quicker ways of ranking and ordering are used. */
const LARGE = 300;

export interface Shape {
  ids: string[];
  links: [from: string, to: string][];
}

/** The top left corner of each card. */
export type Places = Record<string, { x: number; y: number }>;

export function place({ ids, links }: Shape): Places {
  const isLarge = ids.length + links.length > LARGE;
  const graph = new Graph();
  graph.setGraph({
    rankdir: "LR",
    nodesep: 16,
    ranksep: 72,
    edgesep: 4,
    ranker: isLarge ? "tight-tree" : "network-simplex",
  });
  // By number, since a user's name such as "constructor" would clash with what dagre's objects inherit.
  const numbers = new Map(ids.map((id, index) => [id, String(index)]));
  for (const number of numbers.values()) graph.setNode(number, { ...CARD });
  for (const [from, to] of links) graph.setEdge(numbers.get(from) as string, numbers.get(to) as string, {});
  layout(graph);
  return Object.fromEntries(
    [...numbers].map(([id, number]) => {
      const { x, y } = graph.node(number);
      return [id, { x: x - CARD.width / 2, y: y - CARD.height / 2 }];
    }),
  );
}
