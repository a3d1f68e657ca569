import type { Event } from "../catalog.ts";
import { digest } from "../digest.ts";
import { horizonOver } from "../horizon.ts";
import { occurrenceId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Occurrence } from "../ledger/records.ts";
import type { Json } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { markStale } from "../runs/release.ts";
import { type Period, periodAt, periodOfKey, readKey } from "../time/period.ts";
import { wakeDependants } from "./wake.ts";

export interface Sending {
  period?: string | undefined;
  payload: Json;
  sentBy: string;
}

export function acceptOccurrence(ledger: Ledger, event: Event, { period: text, payload, sentBy }: Sending): Occurrence {
  const period = periodSent(event, text, ledger.now);
  const previous = ledger.occurrences.by.period.find(event.id, period.key);
  const occurrence = ledger.occurrences.insert({
    event: event.id,
    period: period.key,
    number: ((previous ?? horizonOver(ledger, event, period))?.number ?? 0) + 1,
    periodStart: period.start,
    receivedAt: ledger.now,
    revokedAt: null,
    sentBy,
    digest: digest(payload),
    payload,
  });
  if (previous && event.spec.cycle !== null && previous.digest !== occurrence.digest) outdate(ledger, previous);
  wakeDependants(ledger, event.dependants, period, occurrence);
  return occurrence;
}

/** It stops counting. Runs that it released stay, and are flagged stale. */
export function revokeOccurrence(ledger: Ledger, event: Event, occurrence: Occurrence): void {
  if (occurrence.revokedAt !== null) return;
  ledger.occurrences.update(occurrence, { revokedAt: ledger.now });
  if (event.spec.cycle === null) markStale(ledger, occurrenceId(occurrence));
  else outdate(ledger, occurrence);
}

/** The renewals before it that had the same payload are replaced along with it. */
function outdate(ledger: Ledger, last: Occurrence): void {
  ledger.occurrences.by.period.find(last.event, last.period, (each) => {
    if (each.number > last.number) return false;
    if (each.digest === last.digest) markStale(ledger, occurrenceId(each));
    return each.digest !== last.digest;
  });
}

function periodSent({ name, spec: { cycle, timeZone } }: Event, text: string | undefined, now: number): Period {
  if (cycle === null) {
    if (text === undefined) return periodAt(now, "minute", timeZone);
    throw new Refusal("invalid", `Event "${name}" is a queue: its period is the minute in which it is received.`, {
      field: "period",
      fix: "Leave the period out.",
    });
  }
  if (text !== undefined) return periodOfKey(readKey(text, cycle, timeZone), timeZone);
  throw new Refusal("invalid", `Event "${name}" needs the period that it is for.`, {
    field: "period",
    fix: `Give one such as "${periodAt(now, cycle, timeZone).key}".`,
  });
}
