import type { DeclaredNode, DeclaredTask } from "../definitions/declare/declared.ts";
import { delaySchema } from "../rules/manifest/duration.ts";
import { Refusal } from "../rules/refusal.ts";

/** How many milliseconds a simulated run takes, by task name. */
export type Durations = Map<string, number>;

/** For each task with a node whose kind says how long it takes: the longest path through its nodes. */
export function declaredDurations(tasks: Map<string, DeclaredTask>): Durations {
  const durations = new Map<string, number>();
  for (const [name, { nodes }] of tasks) {
    const enabled = [...nodes.values()].filter(({ spec }) => !spec.disabled);
    if (enabled.every(({ kind }) => !kind.simulate)) continue;
    // A node is declared after those that it waits for.
    const endsAt = new Map<string, number>();
    for (const node of enabled) {
      const { spec } = node;
      const startsAt = Math.max(0, ...spec.after.map((edge) => endsAt.get(edge.node) ?? 0));
      endsAt.set(spec.name, startsAt + takesMs(node));
    }
    durations.set(name, Math.max(...endsAt.values()));
  }
  return durations;
}

function takesMs({ kind, settings }: DeclaredNode): number {
  if (!kind.simulate) return 0;
  const { takes } = kind.simulate(settings);
  const { data: ms, error } = delaySchema.safeParse(takes);
  if (!error) return ms;
  throw new Refusal("invalid", `The kind "${kind.name}" simulates "${takes}", which ${error.issues[0]?.message}`);
}
