import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { isRun } from "../runs/release.ts";
import type { Period } from "../time/period.ts";
import { examine, type Finding } from "./inputs.ts";
import { triggerWithInputs } from "./rerun.ts";

/**
 * Whether the record shows that an input's data is not there yet: its run has not ended, its event was revoked, or a
 * stale gather lacks a member.
 */
export function hasUnsettledInput(ledger: Ledger, task: Task, period: Period, waived?: readonly string[]): boolean {
  return pendingFindings(ledger, task, period, waived).some(
    (finding) => isUnderWayOrRevoked(finding) || (isMissingMember(finding) && isStale(ledger, task, period)),
  );
}

/** Whether a member of a gathered input has neither run nor come. */
export function lacksMember(ledger: Ledger, task: Task, period: Period, waived?: readonly string[]): boolean {
  return pendingFindings(ledger, task, period, waived).some(isMissingMember);
}

function pendingFindings(ledger: Ledger, task: Task, period: Period, waived?: readonly string[]): Finding[] {
  const trigger = triggerWithInputs(task);
  if (trigger?.spec.match !== "period") return [];
  const { standing, findings } = examine(ledger, trigger, period, { asOf: ledger.now, ignoreExpiry: true, waived });
  return standing === "pending" ? findings : [];
}

function isUnderWayOrRevoked({ fact, state }: Finding): boolean {
  return state === "revoked" || (fact !== null && isRun(fact) && fact.stage !== null);
}

function isMissingMember({ source, state }: Finding): boolean {
  return state === "missing" && source.input.gathers.length > 0 && (source.task ?? source.event).partition !== null;
}

/** A gather that is not stale may be of days before the first deploy, for which no member will ever run. */
function isStale(ledger: Ledger, task: Task, { key }: Period): boolean {
  return ledger.stateOf(task.id, key)?.stale ?? false;
}
