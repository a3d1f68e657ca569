import { type Edge, MarkerType } from "@xyflow/react";
import { useRef } from "react";
import type { Card, CardNode } from "./card.tsx";
import { CARD } from "./card-size.ts";
import type { Places } from "./layout.ts";

export interface Arrow {
  from: string;
  to: string;
  /** None for the usual kind, which is taken on success. */
  label?: string | undefined;
}

/** Keeps each element that is unchanged, so that React Flow draws again only the others. */
export function useStable<Element extends { id: string }>(elements: Element[]): Element[] {
  const known = useRef(new Map<string, Element>());
  const pairs = elements.map((element) => {
    const key = JSON.stringify(element);
    return [key, known.current.get(key) ?? element] as const;
  });
  known.current = new Map(pairs);
  return pairs.map(([, element]) => element);
}

export function nodesOf(cards: Card[], places: Places, chosen: string | undefined): CardNode[] {
  return cards.flatMap((card): CardNode[] => {
    const position = Object.hasOwn(places, card.id) && places[card.id];
    const data = { ...card, isChosen: card.id === chosen };
    return position ? [{ id: card.id, type: "card", position, data, ...CARD, measured: CARD }] : [];
  });
}

export function edgesOf(arrows: Arrow[], chosen: string | undefined): Edge[] {
  const edges = arrows.map(({ from, to, label }): [string, Edge] => {
    const id = JSON.stringify([from, to, label]);
    const className = `${label ? "unusual" : ""} ${from === chosen || to === chosen ? "near" : ""}`;
    const markerEnd = {
      type: MarkerType.ArrowClosed,
      color: "var(--muted)",
      markerUnits: "userSpaceOnUse",
      width: 18,
      height: 18,
    };
    return [id, { id, source: from, target: to, label, className, markerEnd, interactionWidth: 0 }];
  });
  return [...new Map(edges).values()];
}
