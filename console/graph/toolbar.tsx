import { useReactFlow, useViewport } from "@xyflow/react";
import { Fullscreen, Minus, Plus } from "lucide-react";
import { type ReactNode, type RefObject, useState } from "react";
import type { Card } from "./card.tsx";
import { CARD } from "./card-size.ts";

export const FIT = { maxZoom: 1, padding: 0.06 };
const READING_ZOOM = 0.8;

export function useCentre(): (id: string) => void {
  const flow = useReactFlow();
  return (id) => {
    const at = flow.getNode(id)?.position;
    const zoom = Math.max(flow.getZoom(), READING_ZOOM);
    if (at) void flow.setCenter(at.x + CARD.width / 2, at.y + CARD.height / 2, { zoom });
  };
}

interface ToolbarProps {
  cards: Card[];
  onChoose(id: string): void;
  frame: RefObject<HTMLElement | null>;
  children: ReactNode;
}

export function Toolbar({ cards, onChoose, frame, children }: ToolbarProps): ReactNode {
  const flow = useReactFlow();
  const centre = useCentre();
  const [{ typed, index }, setSearch] = useState({ typed: "", index: 0 });
  const matching = (text: string): Card[] =>
    text.trim() ? cards.filter(({ title }) => title.toLowerCase().includes(text.trim().toLowerCase())) : [];
  const show = (text: string, at: number): void => {
    const found = matching(text);
    const index = at % Math.max(found.length, 1);
    setSearch({ typed: text, index });
    const card = found[index];
    if (!card) return;
    onChoose(card.id);
    centre(card.id);
  };
  const count = matching(typed).length;
  return (
    <header>
      {children}
      <input
        type="search"
        className="short"
        aria-label="Find in the graph"
        placeholder="Find in the graph"
        value={typed}
        onChange={({ target }) => show(target.value, 0)}
        onKeyDown={({ key }) => key === "Enter" && show(typed, index + 1)}
      />
      <small role="status">{typed.trim() && (count === 0 ? "No match" : `${index + 1} of ${count}`)}</small>
      <div className="row tight end">
        <button type="button" className="icon" aria-label="Zoom out" onClick={() => flow.zoomOut()}>
          <Minus />
        </button>
        <Zoom />
        <button type="button" className="icon" aria-label="Zoom in" onClick={() => flow.zoomIn()}>
          <Plus />
        </button>
        <button type="button" onClick={() => flow.fitView(FIT)}>
          Fit
        </button>
        <button
          type="button"
          className="icon"
          aria-label="Full screen"
          title="Full screen"
          onClick={() => (document.fullscreenElement ? document.exitFullscreen() : frame.current?.requestFullscreen())}
        >
          <Fullscreen />
        </button>
      </div>
    </header>
  );
}

function Zoom(): ReactNode {
  return <small className="zoom figure">{Math.round(useViewport().zoom * 100)}%</small>;
}
