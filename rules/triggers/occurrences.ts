import { tellOfStale } from "../alerts/stale.ts";
import type { Event } from "../catalog/catalog.ts";
import { digest } from "../deploy/digest.ts";
import { occurrenceId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Occurrence } from "../ledger/records.ts";
import type { Json } from "../manifest.ts";
import { outdateGathers } from "../partitions/outdate.ts";
import { labelOf } from "../partitions/partition.ts";
import { notAMember } from "../partitions/select.ts";
import { isMember } from "../partitions/spans.ts";
import { Refusal } from "../refusal.ts";
import { horizonOver } from "../retention/horizon.ts";
import { markStale } from "../runs/release.ts";
import { DAY } from "../time/days.ts";
import { type Period, periodAt, periodOfKey, readKey } from "../time/period.ts";
import { durationInWords } from "../time/words.ts";
import { wakeDependants } from "./wake.ts";
import { cameOutOfTurn, forgetUse, withdraw } from "./withdraw.ts";

const DEFAULT_AHEAD_AT_MOST_MS = 100 * DAY;

export interface Sending {
  period?: string | undefined;
  payload: Json;
  secrets?: string[];
  sentBy: string;
}

export function acceptOccurrence(
  ledger: Ledger,
  event: Event,
  { period: text, payload, secrets, sentBy }: Sending,
): Occurrence {
  const period = periodSent(event, text, ledger.now);
  refuseIfFarAhead(event, period, ledger.now);
  if (!isMember(event, period.key)) throw notAMember(event, period.key);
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
    secrets,
  });
  if (previous && event.spec.cycle !== null) {
    const wasSlip = previous.revokedAt === null && cameOutOfTurn(ledger, previous);
    if (wasSlip || previous.digest !== occurrence.digest) outdate(ledger, previous);
    if (wasSlip)
      withdrawThrough(
        ledger,
        event,
        previous,
        `Event ${labelOf(event)} ${period.key} came out of turn, and was sent again.`,
      );
    if (previous.revokedAt === null && previous.digest !== occurrence.digest)
      tellOfStale(ledger, event, period, "was sent again with another payload");
  }
  if (event.partition && !previous) outdateGathers(ledger, event.dependants, period);
  wakeDependants(ledger, event.dependants, period, occurrence);
  return occurrence;
}

/** It stops counting. Runs that it released are flagged stale, and their periods wait for their inputs again. */
export function revokeOccurrence(ledger: Ledger, event: Event, occurrence: Occurrence): void {
  if (occurrence.revokedAt !== null) return;
  ledger.occurrences.update(occurrence, { revokedAt: ledger.now });
  const reason = `Event ${labelOf(event)} ${occurrence.period} was revoked.`;
  if (event.spec.cycle === null) {
    markStale(ledger, occurrenceId(occurrence));
    return withdraw(ledger, [occurrence], reason);
  }
  outdate(ledger, occurrence);
  withdrawThrough(ledger, event, occurrence, reason);
  if (ledger.occurrences.by.period.find(event.id, occurrence.period) === occurrence)
    forgetUse(ledger, event, occurrence.period);
}

/** A renewal fires nothing, so the period's runs were released by this occurrence or by one before it. */
function withdrawThrough(ledger: Ledger, event: Event, last: Occurrence, reason: string): void {
  const sent = ledger.occurrences.by.period.list(event.id, last.period).filter(({ number }) => number <= last.number);
  withdraw(ledger, sent, reason);
}

function refuseIfFarAhead({ name, spec }: Event, period: Period, now: number): void {
  const { aheadAtMostMs = DEFAULT_AHEAD_AT_MOST_MS } = spec;
  if (period.start - now <= aheadAtMostMs) return;
  const days = Math.ceil((period.start - now) / DAY);
  const limit = durationInWords(aheadAtMostMs);
  throw new Refusal("invalid", `Period ${period.key} is further ahead than the ${limit} that event "${name}" allows.`, {
    field: "period",
    fix: `Check the date, and the order of its day and month. If it is meant, declare the event with aheadAtMost: "${days}d".`,
  });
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
