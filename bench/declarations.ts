// A job as Tidegate's declarations. The measured projects import this file.
import { event, type GroupHandle, type NodeHandle, plan, task } from "tidegate";
import type { Job } from "./job.ts";
import { mark } from "./mark.ts";

export function declarationsOf({ groups, stages, quick }: Job): unknown[] {
  const taskNamed = (name: string): ReturnType<typeof task> =>
    task(name, {
      nodes(node) {
        let after: Record<string, NodeHandle<unknown>> = {};
        for (const stage of stages) {
          const declared = stage.map((each) => [
            each,
            node(each, { after, quick, run: ({ period }) => mark(name, each, period.key) }),
          ]);
          after = Object.fromEntries(declared);
        }
      },
    });
  const go = event("go", { cycle: "day" });
  const pipeline = plan("pipeline", {
    groups(group) {
      let before: GroupHandle | undefined;
      for (const [index, tasks] of groups.entries())
        before = group(`group-${index}`, { tasks: tasks.map(taskNamed), after: [before ?? go] });
    },
  });
  // Each `landed` is judged, and starts nothing because `approved` never comes.
  const after = [event("landed", { cycle: "minute" }), event("approved", { cycle: "minute" })];
  return [pipeline, task("listener", { after, run: () => null })];
}
