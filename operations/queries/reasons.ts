// `why`, cut down to what a token may see.

import type { Task } from "../../rules/catalog/catalog.ts";
import { taskWithId } from "../../rules/catalog/lookup.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Run } from "../../rules/ledger/records.ts";
import { type GivenPartition, partitionNamed } from "../../rules/partitions/select.ts";
import type { Period } from "../../rules/time/period.ts";
import { explain } from "../../rules/why/explain.ts";
import type { Reason } from "../../rules/why/reason.ts";
import { findTask, type Scope } from "../access/scope.ts";
import { givenReasons } from "./given-reasons.ts";
import type { ExplanationView, ReasonView } from "./shapes/runs.ts";
import { currentPeriod } from "./task-facts.ts";
import { redactHiddenInputs, seesSource } from "./views.ts";
import { why } from "./why.ts";

const HIDDEN: ReasonView = {
  ...{ code: "hidden", subject: null, period: null, runId: null, status: null, because: [], omitted: 0 },
  summary: "It is held back by a task or an event that this token may not see.",
  fix: null,
};

export async function whyTask(
  scope: Scope,
  name: string,
  { period, partition }: { period?: string | undefined; partition?: GivenPartition | undefined },
): Promise<ExplanationView> {
  const declared = findTask(scope, name);
  const task = partition ? partitionNamed(declared, partition) : declared;
  const key = period ?? currentPeriod(declared.timeline, Date.now()).key;
  const maySee = (other: Task): boolean => !scope.caller.limited || seesSource(scope, { task: other, event: null });
  const explanation = await why(scope.services, (ledger) => taskWithId(ledger.catalog, task.id), key, maySee);
  const given = await givenReasons(scope.services, explanation.reason);
  const roots = new Set(explanation.rootCauses);
  const rootCauses = new Set<ReasonView>();
  const shown = (reason: Reason): ReasonView => {
    const { awaitedWorkers: _workers, subject, ...rest } = reason;
    const project = scope.catalog.projects.get(subject.project);
    const own = (subject.kind === "task" && project?.tasks.get(subject.name)) || null;
    const event = (subject.kind === "event" && project?.events.get(subject.name)) || null;
    const isSeen = !scope.caller.limited || seesSource(scope, { task: own, event });
    const view = isSeen
      ? {
          ...rest,
          subject,
          summary: withSentences(redactHiddenInputs(scope, own?.triggers ?? [], rest.summary), given.get(reason)),
          because: rest.because.map(shown),
        }
      : HIDDEN;
    if (!isSeen || roots.has(reason)) rootCauses.add(view);
    return view;
  };
  return { reason: shown(explanation.reason), rootCauses: [...rootCauses] };
}

/** A summary may end in someone's own words, with no full stop. */
function withSentences(summary: string, more: string[] = []): string {
  return more.length === 0 ? summary : [summary.replace(/(?<![.!?])$/, "."), ...more].join(" ");
}

/** The first sentence of `why`. */
export function waitingFor(scope: Scope, ledger: Ledger, { id }: Task, period: Period, run?: Run): string {
  const task = taskWithId(ledger.catalog, id);
  // A run's place in a queue is found by identity, so it must be the ledger's own record.
  const record = run?.status === "queued" ? (ledger.run(runId(run)) ?? run) : run;
  return redactHiddenInputs(scope, task.triggers, explain(ledger, task, period, 1, record).reason.summary);
}
