import { countsInWords } from "../../rules/why/states.ts";
import type { Vertex } from "../client/types.ts";
import { figure } from "../design/words.ts";

type Standing = Pick<Vertex, "period" | "window">;

/** What follows the state on a card: its period, or how many of its window's periods are in that state. */
export function standingNote({ period, window }: Standing): string {
  if (!window) return period ?? "no period is needed";
  const total = window.counts.reduce((sum, { count }) => sum + count, 0);
  return `${figure(window.counts[0]?.count ?? 0)} of ${figure(total)}`;
}

export function windowInWords({ window }: Standing): string | null {
  return window && `${window.from} to ${window.through}: ${countsInWords(window)}`;
}
