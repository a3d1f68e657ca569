// Runs that operators make wait on a trigger's inputs.
import type { Task, Trigger } from "../catalog.ts";
import type { Expected } from "../expected.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Refusal } from "../refusal.ts";
import { createRun, triggeredRun, waitingRun } from "../runs/create.ts";
import type { Period } from "../time/period.ts";
import { isBeingRerun } from "./inputs.ts";
import { judgmentFor } from "./judgment.ts";
import { addWake } from "./wake.ts";
import { heldUpBy } from "./watch.ts";

export const MOST_RERUNS = 200_000;

/** The trigger whose inputs a task's runs wait for. */
export function triggerWithInputs(task: Task, preferred: number | null = null): Trigger | undefined {
  const candidates = task.triggers.filter(({ inputs, queue }) => inputs.length > 0 && !queue);
  return candidates.find(({ id }) => id === preferred) ?? candidates[0];
}

/** Has a period judged again, from now on, whatever became of it before. */
export function reopen(ledger: Ledger, trigger: Trigger, period: Period): void {
  const judgment = judgmentFor(ledger, trigger, period);
  const dueAt = trigger.timeline.find(period.key)?.at ?? ledger.now;
  // A period that is not yet due is left to its tick. One whose tick will never come stands in for it.
  const tickIsOwed = trigger.spec.on.some((name) => {
    const nextAt = ledger.cursors.by.schedule.find(name, trigger.project)?.nextAt ?? null;
    return dueAt > ledger.now || (nextAt !== null && nextAt <= dueAt);
  });
  const ticks = trigger.timetable !== null && judgment.tickAt === null && !tickIsOwed;
  ledger.judgments.update(judgment, {
    state: "open",
    reopenedAt: ledger.now,
    watch: null,
    // Without a tick, the group's other tasks are not owed a run.
    ...(ticks ? { tickAt: dueAt, outcome: judgment.outcome ?? "closed" } : {}),
  });
  addWake(ledger, trigger, trigger.spec.match === "latest" ? "" : period.key, ledger.now);
}

/** A backfill reopens a wide window for each of its periods. One that it has still to reach spares the judgment. */
function reopenForRerun(ledger: Ledger, trigger: Trigger, period: Period): void {
  const judgment = ledger.judgments.by.period.find(trigger.id, period.key);
  const watched = judgment?.state === "open" && judgment.reopenedAt !== null && heldUpBy(ledger, trigger, judgment);
  if (watched && isBeingRerun(ledger, watched)) ledger.judgments.update(judgment, { reopenedAt: ledger.now });
  else reopen(ledger, trigger, period);
}

/** The periods of each trigger that wait for a task's period. */
export function periodsWaitingFor(
  ledger: Ledger,
  task: Task,
  period: Period,
): { trigger: Trigger; period: Expected }[] {
  return task.dependants.flatMap(({ trigger, link }) =>
    trigger.spec.match === "latest"
      ? []
      : link
          .holders(period)
          .filter((holder) => holder.at <= ledger.now || !link.needs(holder).lookedBack)
          .map((holder) => ({ trigger, period: holder })),
  );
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
        if (!waitingRun(ledger, task, holder.key)) {
          const generation = (triggeredRun(ledger, task, holder.key)?.generation ?? -1) + 1;
          const scheduledAt = trigger.timetable ? holder.at : null;
          createRun(ledger, task, holder, {
            cause: "rerun",
            generation,
            triggerId: trigger.id,
            scheduledAt,
            details: { by },
          });
        }
        pending.push({ task, period: holder });
      }
      if (tasks.length > 0) reopenForRerun(ledger, trigger, holder);
    }
    if (pending.length > MOST_RERUNS) {
      throw new Refusal("too-large", `downstream "all" would make more than ${MOST_RERUNS} runs.`, {
        fix: "Backfill the downstream tasks one layer at a time.",
      });
    }
  }
}
