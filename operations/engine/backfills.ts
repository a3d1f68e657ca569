import { advanceBackfill, cancelBackfill, isHeldUp } from "../../rules/actions/backfill.ts";
import type { Backfill } from "../../rules/ledger/records.ts";
import type { Services } from "../runtime/services.ts";
import { transact } from "../runtime/transact.ts";

const BAR_WIDTH = 20;

export interface BackfillProgress {
  /** The backfill can make more runs at once, as when its dry runs have ended immediately. */
  more: boolean;
  ended: boolean;
  progress: string;
}

export function continueBackfill(services: Services, project: string, id: string): Promise<BackfillProgress> {
  return transact(services, project, (ledger) => {
    const backfill = ledger.backfills.by.id.find(id);
    if (!backfill) return { more: false, ended: true, progress: "It is no longer stored." };
    advanceBackfill(ledger, backfill);
    const ended = backfill.status !== "running";
    const more = !ended && backfill.underWay.length === 0 && !isHeldUp(ledger, backfill);
    return { more, ended, progress: progressInWords(backfill) };
  });
}

export function cancelBackfillFromTemporal(services: Services, project: string, id: string): Promise<void> {
  return transact(services, project, (ledger) => {
    const backfill = ledger.backfills.by.id.find(id);
    if (backfill?.status !== "running") return;
    cancelBackfill(ledger, backfill, "Its backfill was cancelled in Temporal.");
    const entry = {
      at: ledger.now,
      project,
      actor: "Temporal",
      action: "cancel-backfill",
      taskId: backfill.taskId,
      subject: id,
      details: {},
    };
    ledger.appended.audit.push(entry);
  });
}

function progressInWords({ status, succeeded, unsuccessful, blocked, total }: Backfill): string {
  const done = succeeded + unsuccessful + blocked;
  const filled = Math.floor((BAR_WIDTH * done) / Math.max(total, 1));
  const bar = "█".repeat(filled) + "░".repeat(BAR_WIDTH - filled);
  const notRun = blocked > 0 ? `, ${blocked} blocked by a failed input` : "";
  return `${bar} ${done} of ${total} periods, ${unsuccessful} not succeeded${notRun} (${status})`;
}
