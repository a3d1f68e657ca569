import { Ellipsis } from "lucide-react";
import type { ReactNode } from "react";
import { useMe } from "../client/me.ts";
import { Popover } from "../design/popover.tsx";
import { type Action, proposed } from "./action.ts";

interface OfferProps {
  actions: Action[];
  /** How many get a button of their own. The rest go in a menu. */
  shown?: number;
  /** Marks the first as the thing to do. */
  primary?: boolean;
}

/** The only way to an action, so that none is offered to a token that lacks its right. */
export function Offer({ actions, shown = 1, primary = false }: OfferProps): ReactNode {
  const { rights } = useMe();
  const allowed = actions.filter(
    ({ name }) => rights.includes(name === "send" ? "send" : "operate") || (name === "run" && rights.includes("run")),
  );
  const rest = allowed.slice(shown);
  if (allowed.length === 0) return null;
  return (
    <span className="row tight">
      {allowed.slice(0, shown).map((action, index) => (
        <button
          key={action.name}
          type="button"
          className={primary && index === 0 ? "primary" : undefined}
          onClick={() => proposed.set(action)}
        >
          {action.verb}
        </button>
      ))}
      {rest.length > 0 && (
        <Popover className="icon" name={`More actions on ${rest[0]?.subject}`} label={<Ellipsis />}>
          {rest.map((action) => (
            <button
              key={action.name}
              type="button"
              className="option"
              onClick={({ currentTarget }) => {
                // Hiding it first puts the focus on its button, to which the dialog then returns it.
                currentTarget.parentElement?.hidePopover();
                proposed.set(action);
              }}
            >
              {action.verb}
            </button>
          ))}
        </Popover>
      )}
    </span>
  );
}
