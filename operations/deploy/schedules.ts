import pLimit from "p-limit";
import { hasDimensions } from "../../rules/partitions/select.ts";
import { dueSchedules } from "../../store/overdue.ts";
import { forgetSchedule, saveScheduleDigest, scheduleDigests } from "../../store/temporal-schedules.ts";
import { deleteSchedule, putSchedule, scheduleState, wantedSchedule } from "../../temporal/schedules.ts";
import type { Services } from "../runtime/services.ts";

const CALLS_AT_ONCE = 8;

/**
 * Makes the project's Temporal Schedules match what is deployed, and returns the names of those that it changed.
 * It looks again until nothing differs, so of two deployers at once the one who ends last leaves them right.
 */
export async function reconcileSchedules({ store, temporal }: Services, name: string): Promise<string[]> {
  const { sql } = store;
  const changed = new Set<string>();
  for (;;) {
    const project = (await store.catalog()).projects.get(name);
    const firing = project?.deployment.firing ? [...project.schedules.values()] : [];
    const wanted = new Map(firing.map(({ spec }) => [spec.name, wantedSchedule(name, spec)]));
    const stored = await scheduleDigests(sql, name);
    const differing = [...new Set([...wanted.keys(), ...stored.keys()])].filter(
      (each) => wanted.get(each)?.digest !== stored.get(each),
    );
    if (differing.length === 0) return [...changed];

    await temporal.claim(name);
    await pLimit(CALLS_AT_ONCE).map(differing, async (schedule) => {
      // If this process dies during the call, the next one must not trust what is stored.
      await saveScheduleDigest(sql, name, schedule, null);
      const want = wanted.get(schedule);
      if (want) {
        await putSchedule(temporal, want.options);
        await saveScheduleDigest(sql, name, schedule, want.digest);
      } else {
        await deleteSchedule(temporal, name, schedule);
        await forgetSchedule(sql, name, schedule);
      }
      changed.add(schedule);
    });
  }
}

/** A deploy takes the ticks that are due, and new members catch up. Both must know which an operator has paused. */
export async function pausedSchedules({ store, temporal }: Services, project: string): Promise<string[]> {
  const triggers = [...(store.knownCatalog.projects.get(project)?.triggers.values() ?? [])];
  const ofPartitions = triggers.flatMap(({ tasks, spec }) => (tasks.some(hasDimensions) ? spec.on : []));
  const names = [...new Set([...(await dueSchedules(store.sql, project)), ...ofPartitions])];
  const states = await Promise.all(names.map((name) => scheduleState(temporal, project, name).catch(() => "active")));
  return names.filter((_, index) => states[index] === "paused");
}
