/** How one period of a task or an event stands, from what most needs attention to what needs none. */
export const PERIOD_STATES = [
  "failed",
  "terminated",
  "paused",
  "revoked",
  "expired",
  "waiting",
  "queued",
  "running",
  "no run",
  "not live",
  "stale",
  "skipped",
  "dry-run",
  "not read",
  "succeeded",
  "live",
] as const;
export type PeriodState = (typeof PERIOD_STATES)[number];

/** The first of those that most need attention. */
export function worstOf<Item extends { state: PeriodState }>(items: Iterable<Item>): Item | undefined {
  let worst: Item | undefined;
  for (const item of items)
    if (!worst || PERIOD_STATES.indexOf(item.state) < PERIOD_STATES.indexOf(worst.state)) worst = item;
  return worst;
}

export interface PeriodWindow {
  from: string;
  through: string;
  /** Worst first. */
  counts: { state: PeriodState; count: number }[];
}

/** As in "1 paused, 23 succeeded". */
export function countsInWords({ counts }: Pick<PeriodWindow, "counts">): string {
  return counts.map(({ state, count }) => `${count.toLocaleString("en")} ${state}`).join(", ");
}
