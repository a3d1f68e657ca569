// Binds a confirmation to its preview.
import { digest } from "../../rules/deploy/digest.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Run } from "../../rules/ledger/records.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { ActionName } from "./shapes.ts";
import type { Outcome, Step } from "./step.ts";
import { type ChangedRuns, comingStatus, type Touched } from "./touched.ts";

/** These stop whatever is under way. Bound to the runs, they could never be confirmed while runs come and go. */
const BOUND_TO_ITEMS_ONLY: ActionName[] = ["pause", "cancel-backfill"];

/**
 * Covers the options, the items and every change. It leaves out the reason, which may be written after the preview, and
 * what time alone changes, such as a queue moving on.
 */
export function fingerprintOf(
  { name, options: { reason: _reason, ...options } }: { name: ActionName; options: JsonObject },
  done: (Step & Outcome)[],
  runs: ChangedRuns,
  { tasks, events }: Touched,
): string {
  const items = done.map(({ project, subject, sent, decided, backfill, blocked }) =>
    JSON.stringify([
      project,
      subject,
      sent ?? decided,
      backfill && spanOf(backfill),
      blocked?.map(({ period }) => period),
    ]),
  );
  const changes = BOUND_TO_ITEMS_ONLY.includes(name)
    ? []
    : [...runs].flatMap(([run, former]) => changeInWords(run, former) ?? []);
  return digest({ name, options, items: items.sort(), runs: changes.sort(), tasks, events });
}

export function checkConfirmation(confirm: string | undefined, fingerprint: string): void {
  if (confirm === undefined || confirm === fingerprint) return;
  throw new Refusal("conflict", "Things have changed since the preview, so nothing was done.", {
    field: "confirm",
    fix: "Look at the new preview, and confirm that.",
  });
}

function spanOf({ firstPeriod, lastPeriod }: NonNullable<Outcome["backfill"]>): string {
  return `${firstPeriod} ${lastPeriod}`;
}

function changeInWords(run: Run, former: Run | undefined): string | undefined {
  // The period of a queue's run is the minute in which its occurrence comes.
  if (!former && run.cause === "queue") return `${run.taskId} ${stateOf(run)}`;
  const isOnlyAdmitted = former?.status === "queued" && stateOf(run) === stateOf(former);
  return isOnlyAdmitted ? undefined : `${runId(run)} ${former && stateOf(former)} ${stateOf(run)}`;
}

function stateOf(run: Run): string {
  const status = comingStatus(run);
  return status === "queued" || status === "running" ? "under way" : `${status} ${run.stale} ${run.dry}`;
}
