import { advanceBackfill, cancelBackfill } from "../rules/actions/backfill.ts";
import type { Backfill } from "../rules/ledger/records.ts";
import type { Services } from "./services.ts";
import { transact } from "./transact.ts";

const BAR_WIDTH = 20;

export interface BackfillProgress {
  /** It has room for more runs now, as when dry runs end at once. */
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
    return { more: !ended && backfill.underWay.length === 0, ended, progress: progressInWords(backfill) };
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

function progressInWords({ status, succeeded, unsuccessful, total }: Backfill): string {
  const done = succeeded + unsuccessful;
  const filled = Math.floor((BAR_WIDTH * done) / Math.max(total, 1));
  const bar = "█".repeat(filled) + "░".repeat(BAR_WIDTH - filled);
  return `${bar} ${done} of ${total} periods, ${unsuccessful} not succeeded (${status})`;
}
