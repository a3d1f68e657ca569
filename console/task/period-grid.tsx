import type { CSSProperties, KeyboardEvent, ReactNode } from "react";
import { countsInWords } from "../../rules/why/states.ts";
import type { PeriodCell, TaskDetail } from "../client/types.ts";
import { type State, Status, StatusIcon, toneOf } from "../design/status.tsx";
import { counted } from "../design/words.ts";
import { useAddress } from "../state/address.ts";

/** How much of a key names its row: the month, the day or the hour. */
const ROW_LENGTH = { day: 7, hour: 10, minute: 13 };

interface PeriodGridProps {
  /** Newest first. */
  cells: PeriodCell[];
  grain: TaskDetail["grain"];
  chosen: string;
}

/** The grid is one stop for Tab, and the arrows move within it. */
function move(event: KeyboardEvent<HTMLButtonElement>): void {
  const cell = event.currentTarget;
  const row = cell.closest("li");
  const beside = (other: Element | null | undefined): Element | undefined => {
    const cells = [...(other?.querySelectorAll("button") ?? [])];
    return cells.find(({ offsetLeft }) => offsetLeft >= cell.offsetLeft) ?? cells.at(-1);
  };
  const target = {
    ArrowLeft: cell.previousElementSibling,
    ArrowRight: cell.nextElementSibling,
    ArrowUp: beside(row?.previousElementSibling),
    ArrowDown: beside(row?.nextElementSibling),
  }[event.key];
  if (!(target instanceof HTMLElement)) return;
  event.preventDefault();
  target.focus();
}

function stateOf({ run, partitions }: PeriodCell): State | null {
  if (partitions) return partitions[0]?.state ?? null;
  if (run?.stale) return "stale";
  return run?.dry ? "dry-run" : (run?.status ?? null);
}

function inWords({ period, run, runs, partitions }: PeriodCell): string {
  if (partitions) return `${period}, ${countsInWords({ counts: partitions }) || "no partition"}`;
  const flags = [run?.stale && "stale", run?.dry && "dry-run", runs > 1 && counted(runs, "run")];
  return [period, run?.status ?? "no run", ...flags].filter(Boolean).join(", ");
}

export function PeriodGrid({ cells, grain, chosen }: PeriodGridProps): ReactNode {
  const { set } = useAddress();
  const rows = Map.groupBy(cells, ({ period }) => period.slice(0, ROW_LENGTH[grain]));
  const columnOf = (period: string): string => period.slice(ROW_LENGTH[grain] + 1);
  const columns = [...new Set(cells.map(({ period }) => columnOf(period)))].sort();
  const stop = cells.some(({ period }) => period === chosen) ? chosen : cells[0]?.period;
  const statuses = new Set(cells.map(stateOf));
  return (
    <div className="stack padded">
      <ol className="periods" data-columns={columns.length > 31 ? "many" : "few"}>
        {[...rows].map(([name, row]) => (
          <li key={name}>
            <span className="key muted">{name}</span>
            <div style={{ "--columns": columns.length } as CSSProperties}>
              {row.toReversed().map((cell) => {
                const { period } = cell;
                const words = inWords(cell);
                return (
                  <button
                    key={period}
                    type="button"
                    data-tone={toneOf(stateOf(cell))}
                    style={{ "--column": columns.indexOf(columnOf(period)) + 1 } as CSSProperties}
                    aria-label={words}
                    title={words}
                    aria-pressed={period === chosen}
                    tabIndex={period === stop ? 0 : -1}
                    onKeyDown={move}
                    onClick={() => set({ period })}
                  >
                    <small>{columnOf(period)}</small>
                    <StatusIcon of={stateOf(cell)} />
                  </button>
                );
              })}
            </div>
          </li>
        ))}
      </ol>
      <div className="row">
        {[...statuses].map((status) => (
          <Status key={status} of={status} />
        ))}
      </div>
    </div>
  );
}
