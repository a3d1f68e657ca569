// `why`, cut down to what a token may see.
import type { Task } from "../../rules/catalog.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { taskWithId } from "../../rules/lookup.ts";
import type { Period } from "../../rules/time/period.ts";
import { explain } from "../../rules/why/explain.ts";
import type { Reason } from "../../rules/why/reason.ts";
import { findTask, type Scope } from "../access/scope.ts";
import { why } from "../why.ts";
import type { ExplanationView, ReasonView } from "./shapes/runs.ts";
import { currentPeriod } from "./task-facts.ts";
import { seesSource, veil } from "./views.ts";

const HIDDEN: ReasonView = {
  ...{ code: "hidden", subject: null, period: null, runId: null, status: null, because: [], omitted: 0 },
  summary: "It is held back by a task or an event that this token may not see.",
  fix: null,
};

export async function whyTask(scope: Scope, name: string, period: string | undefined): Promise<ExplanationView> {
  const task = findTask(scope, name);
  const key = period ?? currentPeriod(task.timeline, Date.now()).key;
  const explanation = await why(scope.services, (ledger) => taskWithId(ledger.catalog, task.id), key);
  const roots = new Set(explanation.rootCauses);
  const rootCauses = new Set<ReasonView>();
  const shown = (reason: Reason): ReasonView => {
    const { awaitedWorkers: _workers, subject, ...rest } = reason;
    const project = scope.catalog.projects.get(subject.project);
    const own = (subject.kind === "task" && project?.tasks.get(subject.name)) || null;
    const event = (subject.kind === "event" && project?.events.get(subject.name)) || null;
    const isSeen = !scope.caller.limited || seesSource(scope, { task: own, event });
    const view = isSeen
      ? { ...rest, subject, summary: veil(scope, own?.triggers ?? [], rest.summary), because: rest.because.map(shown) }
      : HIDDEN;
    if (!isSeen || roots.has(reason)) rootCauses.add(view);
    return view;
  };
  return { reason: shown(explanation.reason), rootCauses: [...rootCauses] };
}

/** The first sentence of `why`. */
export function waitingFor(scope: Scope, ledger: Ledger, { id }: Task, period: Period): string {
  const task = taskWithId(ledger.catalog, id);
  return veil(scope, task.triggers, explain(ledger, task, period, 1).reason.summary);
}
