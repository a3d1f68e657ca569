/** How many triggers with overdue wakes make a flood. */
const FLOOD = 100;
const SWEEPS_BETWEEN_REMINDERS = 4;

/** Chooses which groups to signal again. One that stays behind is more likely busy than deaf, and signals add to the load. */
export class Reminders {
  /** By trigger, how many sweeps in a row have found its wakes overdue. */
  #overdueFor = new Map<number, number>();

  /** Takes the ids of the triggers that one sweep has found with overdue wakes. */
  dueAmong(overdue: number[]): number[] {
    const before = this.#overdueFor;
    this.#overdueFor = new Map(overdue.map((id) => [id, (before.get(id) ?? 0) + 1]));
    // A flood that is new, or that ebbs, is most likely another process's signals still on their way.
    if (overdue.length > FLOOD && (before.size <= FLOOD || overdue.length < before.size)) return [];
    return [...this.#overdueFor].flatMap(([id, sweeps]) =>
      sweeps <= 2 || sweeps % SWEEPS_BETWEEN_REMINDERS === 0 ? id : [],
    );
  }
}
