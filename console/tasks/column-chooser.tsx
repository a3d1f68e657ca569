import { ArrowDown, ArrowUp, Columns3 } from "lucide-react";
import type { ReactNode } from "react";
import { Popover } from "../design/popover.tsx";
import { storedCell } from "../state/cell.ts";
import { columns, SHOWN_AT_FIRST } from "./columns.tsx";

/** In their order. */
export const shownColumns = storedCell("columns", SHOWN_AT_FIRST);

export function ColumnChooser(): ReactNode {
  const shown = shownColumns.use();
  const rank = (id = ""): number => (shown.includes(id) ? shown.indexOf(id) : shown.length);
  const move = (id: string, by: number): void =>
    shownColumns.set(shown.filter((each) => each !== id).toSpliced(Math.max(0, rank(id) + by), 0, id));
  return (
    <Popover
      label={
        <>
          <Columns3 /> Columns
        </>
      }
    >
      {columns
        .toSorted((a, b) => rank(a.id) - rank(b.id))
        .map(({ id = "", header, enableHiding }) => (
          <div key={id} className="option">
            <label className="choice">
              <input
                type="checkbox"
                checked={shown.includes(id)}
                disabled={!enableHiding}
                onChange={({ target }) =>
                  shownColumns.set(target.checked ? [...shown, id] : shown.filter((each) => each !== id))
                }
              />
              {String(header)}
            </label>
            {shown.includes(id) && (
              <span className="row tight end">
                <button
                  type="button"
                  className="plain icon"
                  aria-label={`Move ${header} earlier`}
                  onClick={() => move(id, -1)}
                >
                  <ArrowUp />
                </button>
                <button
                  type="button"
                  className="plain icon"
                  aria-label={`Move ${header} later`}
                  onClick={() => move(id, 1)}
                >
                  <ArrowDown />
                </button>
              </span>
            )}
          </div>
        ))}
    </Popover>
  );
}
