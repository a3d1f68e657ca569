// The project whose work is stored in each schema's fixture. Add to it, but change nothing that a fixture holds.
import { event, type NodeContext, schedule, task } from "../../index.ts";

export const STORED_PROJECT = "stored-project";

/** `work` is what the second node of "load" does, and the first returns `first`. */
export function storedProject(first: string, work: (context: NodeContext) => unknown): unknown[] {
  const landed = event("landed", { cycle: "day" });
  const load = task("load", {
    after: [landed],
    nodes(node) {
      const extract = node("extract", { run: () => first });
      node("write", { after: { extract }, run: work });
    },
  });
  const run = (): void => {};
  return [
    task("summary", { after: [load], afterPrevious: true, run }),
    task("alarm", { after: [load.failed], run }),
    task("held", { after: [landed], mode: "paused", run }),
    task("far-off", { on: schedule("far-off", { once: "2099-01-01 00:00:00" }), run }),
  ];
}
