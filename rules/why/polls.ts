import type { Event } from "../catalog/catalog.ts";
import { projectNamed } from "../catalog/lookup.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { POLL_SUFFIX } from "../manifest/constants.ts";

/** A poll that hangs until its timeout has skipped runs after it. */
const RECENT_RUNS = 20;

/** The run of the event's poll that last looked for it, if that failed. */
export function failedPoll(ledger: Ledger, event: Event): Run | undefined {
  const declared = projectNamed(ledger.catalog, event.project).tasks.get(event.name + POLL_SUFFIX);
  const poll = event.partition ? declared?.partitions?.get(event.partition.key) : declared;
  if (poll?.spec.polls !== event.name || poll.removed) return undefined;
  const last = ledger.runs.by.newest
    .list(poll.id, "", RECENT_RUNS)
    .find(({ status }) => status === "succeeded" || status === "failed");
  return last?.status === "failed" ? last : undefined;
}
