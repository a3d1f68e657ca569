// A cursor holds the instant of a schedule's next firing. New zone rules can move that firing to before the cursor.
import type { Schedule } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { triggeredRun } from "../runs/create.ts";
import { HOUR } from "../time/days.ts";
import type { Due } from "../time/timetable.ts";

/** No change of time zone rules moves a zone's clocks by this much. */
const MAX_MOVE = 3 * HOUR;

/** Moves each cursor back to a firing that it would otherwise miss. A cursor that is now too early does no harm. */
export function realignCursors(ledger: Ledger): void {
  for (const project of ledger.catalog.projects.values()) {
    for (const [name, schedule] of project.schedules) {
      const cursor = ledger.cursors.by.schedule.find(name, project.name);
      if (!cursor || cursor.nextAt === null || schedule.spec.timeZone === "UTC") continue;
      const earlier = [...schedule.timetable.firings(cursor.nextAt - MAX_MOVE, cursor.nextAt)];
      const [missed] = earlier.filter((due) => lacksRun(ledger, schedule, due));
      if (missed) ledger.cursors.update(cursor, { nextAt: missed.at });
    }
  }
}

function lacksRun(ledger: Ledger, { triggers }: Schedule, { at }: Due): boolean {
  return triggers.some(({ timetable, timeline, tasks }) => {
    // A firing makes the runs of all the trigger's tasks at once, so checking one task is enough.
    const task = tasks.find(({ since }) => since <= at);
    // A trigger with several schedules may have other keys than each of them has alone.
    const keys = [...(timetable?.firings(at, at + 1) ?? [])].map(({ key }) => key);
    return task && keys.some((key) => timeline.find(key) && !triggeredRun(ledger, task, key));
  });
}
