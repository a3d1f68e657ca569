import type { EventSpec, Manifest, TaskSpec } from "../../rules/manifest.ts";
import { tooManyPartitions } from "../../rules/partitions/ids.ts";

export function* perFaults({ per = [] }: TaskSpec | EventSpec, { dimensions = [] }: Manifest): Iterable<string> {
  for (const name of per)
    if (!dimensions.some((each) => each.name === name)) yield `the dimension "${name}" is not declared.`;
  if (per.some((name, index) => index > 0 && name <= (per[index - 1] as string)))
    yield "its dimensions must be sorted, and each named once.";
}

/** An invoked run is of the caller's own members, so the caller must have each dimension. */
export function* invokeFaults(task: TaskSpec, project: string, tasks: Map<string, TaskSpec>): Iterable<string> {
  for (const { name, invokes } of task.nodes) {
    const invoked = invokes?.project === project ? tasks.get(invokes.name) : undefined;
    const lacking = invoked?.per?.find((each) => !task.per?.includes(each));
    if (lacking)
      yield `the node "${name}" invokes "${invoked?.name}", which is per ${lacking}. Add that to this task's per, or wait for it with after.`;
  }
}

/** Only `values` are known here. A deploy also counts the members that came otherwise. */
export function* partitionCountFaults({ dimensions = [], tasks, events }: Manifest): Iterable<string> {
  const sizes = new Map(dimensions.map(({ name, values }) => [name, values?.length ?? 0]));
  const fault = tooManyPartitions([...tasks, ...events], (name) => sizes.get(name) ?? 0);
  if (fault) yield `its ${fault}. Use fewer dimensions, or split the project.`;
}
