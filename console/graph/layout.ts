import { Graph, layout } from "@dagrejs/dagre";
import { CARD } from "./card-size.ts";

/** Past this many cards and links, the quicker ways of ranking and ordering are used. */
const LARGE = 300;
/** As many as fit a screen at the least zoom. */
const MAX_ROWS = 40;
const CARD_GAP = 16;
const RANK_GAP = 72;

interface Placed {
  id: string;
  x: number;
  y: number;
}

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
    nodesep: CARD_GAP,
    ranksep: RANK_GAP,
    edgesep: 4,
    ranker: isLarge ? "tight-tree" : "network-simplex",
  });
  // By number, since a user's name such as "constructor" would clash with what dagre's objects inherit.
  const numbers = new Map(ids.map((id, index) => [id, String(index)]));
  for (const number of numbers.values()) graph.setNode(number, { ...CARD });
  for (const [from, to] of links) graph.setEdge(numbers.get(from) as string, numbers.get(to) as string, {});
  layout(graph);
  const cards = [...numbers].map(([id, number]): Placed => ({ id, x: graph.node(number).x, y: graph.node(number).y }));
  return Object.fromEntries(
    folded(cards).map(({ id, x, y }) => [id, { x: x - CARD.width / 2, y: y - CARD.height / 2 }]),
  );
}

/** Dagre gives each rank one column, and one of hundreds would not fit at any zoom. This keeps its order, in several. */
function folded(cards: Placed[]): Placed[] {
  const xs = [...new Set(cards.map(({ x }) => x))].sort((a, b) => a - b);
  const ranks = xs.map((x) => cards.filter((card) => card.x === x).sort((a, b) => a.y - b.y));
  if (ranks.every(({ length }) => length <= MAX_ROWS)) return cards;
  let left = 0;
  return ranks.flatMap((rank) => {
    const columns = Math.ceil(rank.length / MAX_ROWS);
    const rows = Math.ceil(rank.length / columns);
    const start = left;
    left += columns * (CARD.width + CARD_GAP) + RANK_GAP;
    return rank.map(({ id }, index) => ({
      id,
      x: start + (index % columns) * (CARD.width + CARD_GAP),
      y: (Math.floor(index / columns) - rows / 2) * (CARD.height + CARD_GAP),
    }));
  });
}
