// What the engine would do straight after an action is done as part of it, so that a preview lists the runs that start.
import type { Trigger } from "../../rules/catalog/catalog.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Run, Wake } from "../../rules/ledger/records.ts";
import type { Change } from "../../rules/ledger/table.ts";
import { admit } from "../../rules/runs/admission.ts";
import { periodOfRun } from "../../rules/runs/period.ts";
import { costOfWake, judgeWakes } from "../../rules/triggers/judge.ts";
import { advanceBackfills } from "../runtime/transact.ts";

/** Each wake costs its trigger's tasks and sources. What is over is left to the group workflows. */
const MAX_WORK = 20_000;
/** Dry and skipped runs end at once and wake the next layer, and each layer takes rounds of loading. */
const MAX_LAYERS = 20;

/** Moves backfills on, judges the triggers that were woken, and admits runs. Says whether any wakes are left. */
export function followThrough(ledger: Ledger, firstEffect: number, changes: () => Change[]): boolean {
  advanceBackfills(ledger, firstEffect);
  admit(ledger);
  let work = MAX_WORK;
  for (let layer = 0; ; layer++) {
    const woken = wokenTriggers(ledger, changes());
    if (woken.length === 0) return false;
    if (layer === MAX_LAYERS || work <= 0) return true;
    for (const trigger of woken) {
      if (work <= 0) break;
      const cost = costOfWake(trigger);
      const wakes = ledger.wakes.by.trigger.list(trigger.id, "", Math.ceil(work / cost)).length;
      judgeWakes(ledger, trigger, wakes);
      work -= wakes * cost;
    }
    admit(ledger);
  }
}

/** Gives a test of whether any of the changed runs waited for a given run. */
export function releasedDownstream(ledger: Ledger, changed: Run[]): (run: Run) => boolean {
  const triggers = new Set(changed.map(({ triggerId }) => triggerId));
  const periods = new Set(changed.map(({ triggerId, period }) => `${triggerId} ${period}`));
  return (run) =>
    ledger.taskOf(run).dependants.some(({ trigger, link }) => {
      if (!triggers.has(trigger.id)) return false;
      if (trigger.spec.match === "latest") return true;
      return link.holders(periodOfRun(run)).some(({ key }) => periods.has(`${trigger.id} ${key}`));
    });
}

/** Upstream first. */
function wokenTriggers(ledger: Ledger, changes: Change[]): Trigger[] {
  const ids = new Set(changes.flatMap(({ table, row }) => (table === "wakes" ? (row as Wake).triggerId : [])));
  return [...ids]
    .filter((id) => ledger.wakes.by.trigger.find(id))
    .flatMap((id) => ledger.catalog.triggers.get(id) ?? [])
    .sort((a, b) => a.rank - b.rank || a.id - b.id);
}
