import type { Task } from "../../rules/catalog/catalog.ts";
import { takenSlots } from "../../store/full-workers.ts";
import type { Services } from "../runtime/services.ts";

const MAX_NAMED = 5;

/** Says what fills the slots of a resource group's workers, or gives `undefined` if no worker is full. */
export type FullSlots = (project: string, resourceGroup: string | null) => string | undefined;

/** A task that the reader may not see is counted, but not named. */
export async function fullSlots({ store }: Services, maySee: (task: Task) => boolean = () => true): Promise<FullSlots> {
  const [{ tasks }, all] = await Promise.all([store.catalog(), takenSlots(store.sql)]);
  return (project, resourceGroup) => {
    const taken = all.filter((each) => each.project === project && each.resourceGroup === resourceGroup);
    if (taken.length === 0) return undefined;
    const takers: string[] = [];
    let others = 0;
    for (const { taskId, backfill, slots } of taken) {
      const task = tasks.get(taskId);
      if (!task || !maySee(task) || takers.length === MAX_NAMED) others += slots;
      else takers.push(`${slots} taken by ${backfill ? "a backfill of " : ""}${task.name}`);
    }
    if (others > 0) takers.push(`${others} taken by other tasks`);
    return takers.join(", ");
  };
}
