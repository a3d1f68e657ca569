import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { isRun } from "../runs/release.ts";
import type { Period } from "../time/period.ts";
import { examine } from "./inputs.ts";
import { triggerWithInputs } from "./rerun.ts";

/** Whether the record shows that an input's data is not there yet: its run has not ended, or its event was revoked. */
export function hasUnsettledInput(ledger: Ledger, task: Task, period: Period, waived?: readonly string[]): boolean {
  const trigger = triggerWithInputs(task);
  if (trigger?.spec.match !== "period") return false;
  const { standing, findings } = examine(ledger, trigger, period, { asOf: ledger.now, ignoreExpiry: true, waived });
  return (
    standing === "pending" &&
    findings.some(({ fact, state }) => state === "revoked" || (fact && isRun(fact) && fact.stage !== null))
  );
}
