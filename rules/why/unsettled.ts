import type { Task, Trigger } from "../catalog/catalog.ts";
import { nameFrom, nameInCommand } from "../catalog/lookup.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Expected } from "../periods/expected.ts";
import { nextDue } from "../periods/windows.ts";
import { comparePeriods } from "../time/period.ts";

/** Periods that a trigger's next firing needs, but that fell due before their task was deployed and so never run. */
export interface Unsettled {
  task: string;
  from: string;
  through: string;
  count: number;
  neededBy: string[];
  /** Commands that would deal with these periods. Running one of them is enough. */
  commands: string[];
}

export function unsettledPeriods(ledger: Ledger, project: string): Unsettled[] {
  const found = new Map<Task, { name: string; periods: Map<string, Expected>; neededBy: Set<string> }>();
  const nextOf = new Map<Trigger["timeline"], Expected | undefined>();
  for (const trigger of ledger.catalog.triggers.values()) {
    if (trigger.project !== project) continue;
    if (trigger.spec.match === "latest" || trigger.spec.join === "any" || trigger.sources.length === 0) continue;
    if (!nextOf.has(trigger.timeline)) nextOf.set(trigger.timeline, nextDue(trigger.timeline, ledger.now));
    const next = nextOf.get(trigger.timeline);
    for (const { task, link, input } of next ? trigger.sources : []) {
      if (!task || task.triggers.length === 0 || input.on === "failed") continue;
      for (const period of link.needs(next as Expected).periods) {
        if (period.at >= task.since || ledger.stateOf(task.id, period.key)) continue;
        const entry = found.get(task.base) ?? {
          name: nameFrom(trigger.project, task.base),
          periods: new Map(),
          neededBy: new Set(),
        };
        found.set(task.base, entry);
        entry.periods.set(period.key, period);
        entry.neededBy.add(trigger.name);
      }
    }
  }
  return [...found].map(([task, { name, periods, neededBy }]) => {
    const keys = [...periods.values()].sort(comparePeriods).map(({ key }) => key);
    const [from, through] = [keys[0] as string, keys.at(-1) as string];
    const range = `${nameInCommand(ledger.catalog, task)} --from ${from} --through ${through}`;
    const commands = [`tidegate backfill ${range} --downstream waiting`, `tidegate mark-success ${range}`];
    return { task: name, from, through, count: keys.length, neededBy: [...neededBy], commands };
  });
}
