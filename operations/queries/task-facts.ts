// What lists, filters and graphs say about a task, worked out from its declaration.
import type { Catalog, Task } from "../../rules/catalog/catalog.ts";
import type { Timeline } from "../../rules/periods/expected.ts";
import { nearestPeriod, nextDue } from "../../rules/periods/windows.ts";
import { type Period, periodAt } from "../../rules/time/period.ts";
import { frequencyOf } from "../../rules/time/words.ts";
import { frequency } from "./shapes/filters.ts";
import type { TaskView } from "./shapes/tasks.ts";

type Frequency = TaskView["frequency"];
const FINEST_FIRST = frequency.options;

const frequencies = new WeakMap<Catalog, Map<string, Frequency>>();

export function frequencyOfTask(catalog: Catalog, task: Task): Frequency {
  return task.triggers.length === 0 ? "none" : frequencyOfCadence(catalog, task.cadence.id);
}

function frequencyOfCadence(catalog: Catalog, id: string): Frequency {
  const known = frequencies.get(catalog) ?? new Map<string, Frequency>();
  frequencies.set(catalog, known);
  let found = known.get(id);
  if (found) return found;
  const cadence = catalog.cadences.get(id);
  const rank = (each: Frequency): number => FINEST_FIRST.indexOf(each);
  if (cadence.kind === "every") found = cadence.grain;
  else if (cadence.kind === "schedules")
    found = FINEST_FIRST[Math.min(...cadence.schedules.map(frequencyOf).map(rank))];
  else {
    const inputs = cadence.inputs.map((input) => rank(frequencyOfCadence(catalog, input.cadence)));
    found = FINEST_FIRST[Math.max(rank(cadence.grain), Math[cadence.join === "all" ? "max" : "min"](...inputs))];
  }
  known.set(id, found ?? "none");
  return found ?? "none";
}

export function kindsOf(task: Task): string[] {
  return [...new Set(task.spec.nodes.map(({ kind }) => kind))];
}

/** The latest period that has fallen due, or else the one that holds the present. */
export function currentPeriod(timeline: Timeline, now: number): Period {
  const due = nearestPeriod(timeline, nextDue(timeline, now + 1)?.start ?? now + 1, "before");
  return due ?? periodAt(now, timeline.grain, timeline.timeZone);
}
