/** With more overdue triggers than this, the sweep signals none until their number stops falling. */
const MAX_OVERDUE_TRIGGERS = 100;
const SWEEPS_BETWEEN_REMINDERS = 4;

/**
 * Chooses which groups to signal again. A group that stays overdue is probably busy, and signals add to its load. So
 * after two sweeps it is signalled only at every fourth.
 */
export class Reminders {
  /** By trigger, how many sweeps in a row have found its wakes overdue. */
  #overdueFor = new Map<number, number>();

  /** Takes the ids of the triggers that one sweep has found with overdue wakes. */
  dueAmong(overdue: number[]): number[] {
    const before = this.#overdueFor;
    this.#overdueFor = new Map(overdue.map((id) => [id, (before.get(id) ?? 0) + 1]));
    // If the backlog is new or shrinking, another process is probably still sending its signals.
    if (overdue.length > MAX_OVERDUE_TRIGGERS && (before.size <= MAX_OVERDUE_TRIGGERS || overdue.length < before.size))
      return [];
    return [...this.#overdueFor].flatMap(([id, sweeps]) =>
      sweeps <= 2 || sweeps % SWEEPS_BETWEEN_REMINDERS === 0 ? id : [],
    );
  }
}
