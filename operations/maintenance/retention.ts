// Removing what is old, in batches small enough that no run or event waits for one.

import { setTimeout } from "node:timers/promises";
import type { Task } from "../../rules/catalog/catalog.ts";
import { eventWithId } from "../../rules/catalog/lookup.ts";
import { SHORTEST_RETENTION_MS } from "../../rules/retention/horizon.ts";
import { forgetOccurrences, forgetRuns } from "../../rules/retention/retention.ts";
import { DAY } from "../../rules/time/days.ts";
import {
  type OldPeriod,
  oldPeriods,
  removeIncidents,
  removeNotices,
  removeReceipts,
  removingPartsOf,
  trimRuns,
} from "../../store/retention.ts";
import { durationSetting, type Environment } from "../runtime/duration-setting.ts";
import type { Services } from "../runtime/services.ts";
import { inspect, transact } from "../runtime/transact.ts";

/** About how many rows one transaction removes. */
const ROWS_AT_ONCE = 2000;
const PAUSE_MS = 20;

/** How long each kind is kept, in milliseconds. */
export interface Retention {
  logs: number;
  runs: number;
  receipts: number;
}

export function retentionSettings(env: Environment): Retention {
  const setting = (name: string, usual: string, least: string): number =>
    durationSetting(env, name, { usual, least, most: "forever" });
  return {
    logs: setting("TIDEGATE_KEEP_LOGS", "90d", "1h"),
    runs: setting("TIDEGATE_KEEP_RUNS", "800d", `${SHORTEST_RETENTION_MS / DAY}d`),
    receipts: setting("TIDEGATE_KEEP_RECEIPTS", "30d", "1d"),
  };
}

/** One pass over a project. Several workers may make theirs at once. */
export async function applyRetention(
  services: Services,
  project: string,
  keep: Retention,
  signal?: AbortSignal,
): Promise<void> {
  const { sql } = services.store;
  const { now, catalog } = await inspect(services, (ledger) => ledger);
  const cutoffOf = (keepMs: number): Date => new Date(Math.max(now - keepMs, 0));
  const pause = (): Promise<void> => setTimeout(PAUSE_MS, undefined, { signal });

  const logsCutoff = cutoffOf(Math.min(keep.logs, keep.runs));
  while (await trimRuns(sql, project, logsCutoff)) await pause();
  while (await removeNotices(sql, project, logsCutoff)) await pause();
  while (await removeReceipts(sql, cutoffOf(keep.receipts))) await pause();
  if (keep.runs >= now) return;

  const cutoff = cutoffOf(keep.runs);
  while (await removeIncidents(sql, project, cutoff)) await pause();
  // A period is removed only if a later one stays, so a batch never removes its last. The next batch starts with it.
  const inBatches = async (
    subject: number | string,
    rowsEach: number,
    forget: (periods: string[]) => Promise<unknown>,
  ): Promise<void> => {
    for (let from: OldPeriod | undefined; !signal?.aborted; await pause()) {
      const batch = firstOf(await oldPeriods(sql, subject, cutoff, from), ROWS_AT_ONCE / rowsEach);
      if (batch.length < 2) return;
      if (batch.slice(0, -1).some(({ isOld }) => isOld)) await forget(batch.map(({ period }) => period));
      from = batch.at(-1);
    }
  };

  // Downstream first, since an input's run cannot be removed while a run that it released is kept.
  const rankOf = ({ triggers }: Task): number => Math.max(0, ...triggers.map(({ rank }) => rank));
  const tasks = [...catalog.tasks.values()].filter((task) => task.project === project);
  for (const { id, spec } of tasks.sort((a, b) => rankOf(b) - rankOf(a))) {
    await inBatches(id, 1 + spec.nodes.length, (periods) =>
      transact(
        services,
        project,
        (ledger) => forgetRuns(ledger, ledger.taskOf({ taskId: id }), periods, cutoff.getTime()),
        removingPartsOf,
      ),
    );
  }
  const events = [...(catalog.projects.get(project)?.events.values() ?? [])];
  for (const { id } of events.flatMap((event) => [event, ...event.partitions.values()])) {
    await inBatches(id, 1, (periods) =>
      transact(services, project, (ledger) => {
        const event = eventWithId(ledger.catalog, id);
        if (event) forgetOccurrences(ledger, event, periods, cutoff.getTime());
      }),
    );
  }
}

function firstOf(periods: OldPeriod[], mostRecords: number): OldPeriod[] {
  let records = 0;
  return periods.filter((period, index) => {
    records += period.records;
    return index < 2 || records <= mostRecords;
  });
}
