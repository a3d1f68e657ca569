import type { Run } from "../ledger/records.ts";
import type { Period } from "../time/period.ts";

/** The period of a run, or of another record that stores one in the same fields. */
export function periodOfRun(run: Pick<Run, "period" | "periodStart" | "periodEnd">): Period {
  return { key: run.period, start: run.periodStart, end: run.periodEnd };
}
