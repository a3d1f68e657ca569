import type { DeclaredNode, DeclaredTask } from "../definitions/declare/declared.ts";
import { delaySchema } from "../rules/manifest/duration.ts";
import type { RunTimes } from "../rules/nodes/job.ts";
import { Refusal } from "../rules/refusal.ts";

/** When something that starts at this instant ends. */
type Ending = (startsAt: number, times: RunTimes) => number;

/** When a simulated run ends, by task name. */
export type Durations = Map<string, Ending>;

/** For each task with a node whose kind says how long it takes: the longest path through its nodes. */
export function declaredDurations(tasks: Map<string, DeclaredTask>): Durations {
  const durations: Durations = new Map();
  for (const [name, { nodes }] of tasks) {
    const enabled = [...nodes.values()].filter(({ spec }) => !spec.disabled);
    if (enabled.every(({ kind }) => !kind.simulate)) continue;
    // A node is declared after those that it waits for.
    const steps = enabled.map((node) => ({ spec: node.spec, ending: endingOf(node) }));
    const work = steps.filter(({ spec }) => !spec.finally);
    const cleanUp = steps.filter(({ spec }) => spec.finally);
    durations.set(name, (runStartsAt, times) => {
      const endsAt = new Map<string, number>();
      for (const phase of [work, cleanUp]) {
        const opensAt = Math.max(runStartsAt, ...endsAt.values());
        for (const { spec, ending } of phase) {
          const startsAt = Math.max(opensAt, ...spec.after.map((edge) => endsAt.get(edge.node) ?? opensAt));
          endsAt.set(spec.name, ending(startsAt, times));
        }
      }
      return Math.max(...endsAt.values());
    });
  }
  return durations;
}

function endingOf({ kind, settings }: DeclaredNode): Ending {
  const simulated = kind.simulate?.(settings) ?? { takes: "0s" };
  if ("until" in simulated) return (startsAt, times) => Math.max(startsAt, simulated.until(times));
  const { takes } = simulated;
  const { data: ms, error } = delaySchema.safeParse(takes);
  if (!error) return (startsAt) => startsAt + ms;
  throw new Refusal("invalid", `The kind "${kind.name}" simulates "${takes}", which ${error.issues[0]?.message}`);
}
