import { randomUUID } from "node:crypto";
import { type NodeContext, task } from "tidegate";
import { note, type WaitStep } from "../journal.ts";

const { CHAOS_JOURNAL = "" } = process.env;

function tell({ runId }: Pick<NodeContext, "runId">, step: WaitStep["step"], job?: string): void {
  note(CHAOS_JOURNAL, { kind: "wait", step, run: runId, job, pid: process.ppid });
}

/** The job of `signed` ends, and is approved. That of `doomed` runs until its run is terminated. */
function waiting(name: string, jobMs: number) {
  return task(name, {
    overlap: "parallel",
    nodes(node) {
      const job = node.job("job", {
        every: "2s",
        submit(context) {
          const id = randomUUID();
          tell(context, "submitted", id);
          return { id, endsAt: Date.now() + jobMs };
        },
        check(context) {
          tell(context, "checked", context.job.id);
          return Date.now() < context.job.endsAt ? undefined : null;
        },
        cancel: (context) => tell(context, "cancelled", context.job.id),
      });
      const sign = node.approval("sign", { after: { job }, show: (context) => String(tell(context, "asked")) });
      node("use", { after: { sign }, run: (context) => tell(context, "used") });
      node("down", { finally: true, run: (context) => tell(context, "cleaned") });
    },
  });
}

export const signed = waiting("signed", 3000);
export const doomed = waiting("doomed", 86_400_000);
