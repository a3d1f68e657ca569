// Runs that operators make wait on a trigger's inputs.
import type { Source, Task, Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Expected } from "../periods/expected.ts";
import { Refusal } from "../refusal.ts";
import { createRun, type NewRun, triggeredRun, waitingRun } from "../runs/create.ts";
import type { Period } from "../time/period.ts";
import { isBeingRerun } from "./inputs.ts";
import { judgmentFor } from "./judgment.ts";
import { addWake } from "./wake.ts";
import { watchedFinding } from "./watch.ts";

export const MAX_RERUNS = 200_000;

/** The trigger whose inputs a task's runs wait for. */
export function triggerWithInputs(task: Task, preferred: number | null = null): Trigger | undefined {
  const candidates = task.triggers.filter(({ inputs, queue }) => inputs.length > 0 && !queue);
  return candidates.find(({ id }) => id === preferred) ?? candidates[0];
}

/** Has a period judged again, from now on, whatever became of it before. */
export function reopen(ledger: Ledger, trigger: Trigger, period: Period): void {
  reopenWithoutWake(ledger, trigger, period);
  addWake(ledger, trigger, trigger.spec.match === "latest" ? "" : period.key, ledger.now);
}

/** Like `reopen`, but the period is judged only when one of its inputs next ends or comes. */
export function reopenWithoutWake(ledger: Ledger, trigger: Trigger, period: Period): void {
  const judgment = judgmentFor(ledger, trigger, period);
  const dueAt = trigger.timeline.find(period.key)?.at ?? ledger.now;
  // If the period is not due yet, its tick will judge it. If no tick will ever come, this counts as the tick.
  const tickIsOwed = trigger.spec.on.some((name) => {
    const nextAt = ledger.cursors.by.schedule.find(name, trigger.project)?.nextAt ?? null;
    return dueAt > ledger.now || (nextAt !== null && nextAt <= dueAt);
  });
  const ticks = trigger.timetable !== null && judgment.tickAt === null && !tickIsOwed;
  ledger.judgments.update(judgment, {
    state: "open",
    reopenedAt: ledger.now,
    watch: null,
    // No real tick came, so the period is closed: the group's other tasks must not get runs from it.
    ...(ticks ? { tickAt: dueAt, outcome: judgment.outcome ?? "closed" } : {}),
  });
}

/** Gives a period a new firing, as a run that waits for its inputs, unless it has such a run already. */
export function addRerun(
  ledger: Ledger,
  trigger: Trigger,
  task: Task,
  period: Period,
  fields: Pick<NewRun, "scheduledAt" | "details">,
): void {
  if (waitingRun(ledger, task, period.key)) return;
  const generation = (triggeredRun(ledger, task, period.key)?.generation ?? -1) + 1;
  createRun(ledger, task, period, { cause: "rerun", generation, triggerId: trigger.id, ...fields });
}

/**
 * A backfill would reopen a wide window once for each of its periods. So the judgment is left alone while the period
 * that it watches is still being rerun, since it could not fire anyway.
 */
function reopenForRerun(ledger: Ledger, trigger: Trigger, period: Period): void {
  const judgment = ledger.judgments.by.period.find(trigger.id, period.key);
  const watched =
    judgment?.state === "open" && judgment.reopenedAt !== null && watchedFinding(ledger, trigger, judgment);
  if (watched && isBeingRerun(ledger, watched)) ledger.judgments.update(judgment, { reopenedAt: ledger.now });
  else reopen(ledger, trigger, period);
}

/** The periods of each trigger that wait for a task's period. */
export function periodsWaitingFor(
  ledger: Pick<Ledger, "now">,
  { dependants }: Pick<Task, "dependants">,
  period: Period,
): { source: Source; trigger: Trigger; period: Expected }[] {
  return dependants.flatMap((source) => {
    const { trigger, link } = source;
    if (trigger.spec.match === "latest" || trigger.queue) return [];
    return link
      .holders(period)
      .filter((holder) => holder.at <= ledger.now || !link.needs(holder).lookedBack)
      .map((holder) => ({ source, trigger, period: holder }));
  });
}

/** Gives a waiting run to every period downstream of a task's, to the end of the graph. */
export function rerunDownstream(
  ledger: Ledger,
  root: Task,
  period: Period,
  by: string,
  may: (task: Task) => boolean,
): void {
  const pending = [{ task: root, period }];
  const seen = ledger.shared?.reruns ?? new Set<string>();
  for (const upstream of pending) {
    for (const { trigger, period: holder } of periodsWaitingFor(ledger, upstream.task, upstream.period)) {
      const key = `${trigger.id} ${holder.key}`;
      if (seen.has(key)) continue;
      seen.add(key);
      const tasks = trigger.tasks.filter(may);
      for (const task of tasks) {
        addRerun(ledger, trigger, task, holder, { scheduledAt: trigger.timetable ? holder.at : null, details: { by } });
        pending.push({ task, period: holder });
      }
      if (tasks.length > 0) reopenForRerun(ledger, trigger, holder);
    }
    if (pending.length > MAX_RERUNS) {
      throw new Refusal("too-large", `downstream "all" would make more than ${MAX_RERUNS} runs.`, {
        fix: "Backfill the downstream tasks one layer at a time.",
      });
    }
  }
}
