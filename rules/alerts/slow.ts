// A run is slow once it has run much longer than its task recently did. Its owner hears while it still runs.
import type { Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { recentDurations } from "../runs/durations.ts";
import { durationInWords } from "../time/words.ts";
import { listenersOf, notify } from "./notices.ts";

const MIN_RUNS = 3;
const TIMES_USUAL = 2;
/** A task that takes a second is not slow when it takes three. */
const MIN_EXTRA_MS = 60_000;
const BATCH = 200;

/** Called as a run starts. */
export function watchDuration(ledger: Ledger, task: Task, run: Run): void {
  if (listenersOf(task, ["slow"]).length === 0) return;
  const durations = recentDurations(ledger, task);
  const usualMs = durations[Math.floor(durations.length / 2)];
  if (usualMs === undefined || durations.length < MIN_RUNS) return;
  const checkAt = ledger.now + Math.max(usualMs * TIMES_USUAL, usualMs + MIN_EXTRA_MS);
  ledger.durationWatches.insert({ runId: runId(run), project: run.project, usualMs, checkAt });
}

export function checkDurations(ledger: Ledger, project: string): void {
  const { due } = ledger.durationWatches.by;
  if ((due.find(project)?.checkAt ?? Number.POSITIVE_INFINITY) > ledger.now) return;
  for (const watch of due.list(project, "", BATCH)) {
    if (watch.checkAt > ledger.now) return;
    const run = ledger.run(watch.runId);
    ledger.durationWatches.delete(watch);
    if (run?.stage !== "running") continue;
    const [taken, usual] = [ledger.now - (run.startedAt as number), watch.usualMs].map(roughly);
    const text = `Run ${run.number} has run for ${taken}. Recent runs took about ${usual}.`;
    notify(ledger, ledger.taskOf(run), ["slow"], run, "is slow", text);
  }
}

function roughly(ms: number): string {
  return durationInWords(Math.max(1, Math.round(ms / 1000)) * 1000);
}
