// A backfill's range names keys, and with `covers` a key in November may stand for October.
import { periodsInRange } from "../../rules/actions/range.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import type { Backfill } from "../../rules/ledger/records.ts";
import { dateOfDay } from "../../rules/time/days.ts";
import type { ActionResult } from "./shapes.ts";

export function coveredPeriods(
  task: Task,
  { firstPeriod, lastPeriod }: Pick<Backfill, "firstPeriod" | "lastPeriod">,
): ActionResult["covered"] {
  if (task.timeline.maxCoverageDistance === 0) return [];
  return periodsInRange(task, firstPeriod, lastPeriod).flatMap(({ key }) => {
    const coverage = task.timeline.coverage(key);
    if (!coverage) return [];
    const covers = { from: dateOfDay(coverage.firstDay), through: dateOfDay(coverage.endDay - 1) };
    return { project: task.project, task: task.name, period: key, covers };
  });
}
