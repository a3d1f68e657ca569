import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { Boxes, Radio } from "lucide-react";
import { memo, type ReactNode } from "react";
import { type State, StatusIcon, toneOf } from "../design/status.tsx";

// A type, not an interface, as React Flow wants a record.
export type Card = {
  id: string;
  title: string;
  /** Left out where it is not known. */
  status?: State | null;
  note: string;
  icon?: "event" | "group" | undefined;
  /** The other project that it belongs to. */
  foreign?: string | undefined;
  moreUp?: boolean;
  moreDown?: boolean;
};

export type CardNode = Node<Card & { isChosen: boolean }, "card">;

function CardView({ data }: NodeProps<CardNode>): ReactNode {
  const { title, status, note, icon, foreign, moreUp, moreDown, isChosen } = data;
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} className={moreUp ? "more" : ""} />
      <button
        type="button"
        className={foreign ? "card foreign" : "card"}
        data-tone={toneOf(status ?? null)}
        aria-pressed={isChosen}
      >
        <strong>
          {icon === "event" && <Radio aria-label="event" />}
          {icon === "group" && <Boxes aria-label="group" />}
          <span>{title}</span>
        </strong>
        <small>
          {status !== undefined && (
            <>
              <StatusIcon of={status} />
              <span className="toned">{status ?? "no run"}</span>
            </>
          )}
          <span>{foreign ? `project ${foreign}` : note}</span>
        </small>
      </button>
      <Handle type="source" position={Position.Right} isConnectable={false} className={moreDown ? "more" : ""} />
    </>
  );
}

export const NODE_TYPES = { card: memo(CardView) };
