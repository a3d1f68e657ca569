import "@xyflow/react/base.css";
import "./graph.css";
import { MiniMap, NodeToolbar, Position, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { type FocusEvent, type ReactNode, useCallback, useEffect, useEffectEvent, useRef, useState } from "react";
import { Loaded } from "../design/loaded.tsx";
import { toneOf } from "../design/status.tsx";
import { type Cell, cell } from "../state/cell.ts";
import { type Card, type CardNode, NODE_TYPES } from "./card.tsx";
import { type Arrow, edgesOf, nodesOf, useStable } from "./elements.ts";
import type { Places } from "./layout.ts";
import { FIT, Toolbar, useCentre } from "./toolbar.tsx";
import { usePlaces } from "./use-places.ts";

export interface CanvasProps {
  label: string;
  cards: Card[];
  arrows: Arrow[];
  chosen: string | undefined;
  onChoose(id: string): void;
  /** Shown on hover and on focus. */
  details(id: string): ReactNode;
  /** About the chosen card. */
  aside?: ReactNode;
  tools?: ReactNode;
  isTall?: boolean;
}

/** Below this zoom names cannot be read, so the graph opens on the chosen card instead of whole. */
const LEGIBLE = 0.55;
const FEW_CARDS = 8;

export function Canvas(props: CanvasProps): ReactNode {
  const { label, cards, arrows, onChoose, aside, tools, isTall } = props;
  const frame = useRef<HTMLElement>(null);
  const layout = usePlaces({ ids: cards.map(({ id }) => id), links: arrows.map(({ from, to }) => [from, to]) });
  return (
    <ReactFlowProvider>
      <section ref={frame} className={isTall ? "panel graph tall" : "panel graph"} aria-label={label}>
        <Toolbar cards={cards} onChoose={onChoose} frame={frame}>
          {tools}
        </Toolbar>
        <div className="stage">
          <Loaded query={layout}>{(places) => <Flow {...props} places={places} />}</Loaded>
        </div>
        {aside && <aside className="stack padded">{aside}</aside>}
      </section>
    </ReactFlowProvider>
  );
}

const minimapClass = ({ data }: CardNode): string => toneOf(data.status ?? null);

function Flow({
  cards,
  arrows,
  chosen,
  onChoose,
  details,
  places,
  isTall,
}: CanvasProps & { places: Places }): ReactNode {
  const flow = useReactFlow();
  const centre = useCentre();
  const [hovered] = useState(() => cell<string | undefined>(undefined));
  const nodes = useStable(nodesOf(cards, places, chosen));
  const edges = useStable(
    edgesOf(
      arrows.filter(({ from, to }) => places[from] && places[to]),
      chosen,
    ),
  );
  const frame = useEffectEvent(async () => {
    await flow.fitView(FIT);
    if (flow.getZoom() < LEGIBLE) centre(chosen ?? (cards[0] as Card).id);
  });
  useEffect(() => void frame(), [places]);
  useEffect(() => {
    // React Flow learns its new size a frame later.
    const reframe = (): void => void requestAnimationFrame(() => requestAnimationFrame(frame));
    document.addEventListener("fullscreenchange", reframe);
    return () => document.removeEventListener("fullscreenchange", reframe);
  }, []);

  // Every node is given these, and would be drawn again if they changed.
  const choose = useRef(onChoose);
  choose.current = onChoose;
  const onClick = useCallback((_: unknown, { id }: CardNode) => choose.current(id), []);
  const onEnter = useCallback((_: unknown, { id }: CardNode) => hovered.set(id), [hovered]);
  const onLeave = useCallback(() => hovered.set(undefined), [hovered]);
  const onFocus = ({ target, currentTarget }: FocusEvent<HTMLElement>): void => {
    const id = target.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    if (id === undefined || !target.matches(":focus-visible")) return;
    hovered.set(id);
    const [card, stage] = [target.getBoundingClientRect(), currentTarget.getBoundingClientRect()];
    const hasScrolled = currentTarget.scrollTop + currentTarget.scrollLeft > 0;
    if (
      hasScrolled ||
      card.left < stage.left ||
      card.right > stage.right ||
      card.top < stage.top ||
      card.bottom > stage.bottom
    )
      centre(id);
  };
  return (
    <ReactFlow
      {...{ nodes, edges, onFocus, nodeTypes: NODE_TYPES, minZoom: 0.2, maxZoom: 2 }}
      {...{ nodesDraggable: false, nodesConnectable: false, nodesFocusable: false, edgesFocusable: false }}
      {...{ elementsSelectable: false, disableKeyboardA11y: true, deleteKeyCode: null, panActivationKeyCode: null }}
      // A graph that shares its page leaves the wheel to the page.
      zoomOnScroll={!!isTall}
      preventScrolling={!!isTall}
      onNodeClick={onClick}
      onNodeMouseEnter={onEnter}
      onNodeMouseLeave={onLeave}
      onBlur={onLeave}
    >
      {(isTall || cards.length > FEW_CARDS) && (
        <MiniMap pannable zoomable nodeClassName={minimapClass} style={{ width: 160, height: 104 }} />
      )}
      <Tip hovered={hovered} details={details} />
    </ReactFlow>
  );
}

function Tip({ hovered, details }: Pick<CanvasProps, "details"> & { hovered: Cell<string | undefined> }): ReactNode {
  const id = hovered.use();
  if (id === undefined) return null;
  return (
    <NodeToolbar nodeId={id} isVisible position={Position.Bottom} className="tip" role="tooltip">
      {details(id)}
    </NodeToolbar>
  );
}
