import { checkAgainst } from "../../definitions/options/json-schema.ts";
import type { Event } from "../../rules/catalog/catalog.ts";
import { occurrenceId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { type PartitionValues, partitionField } from "../../rules/partitions/partition.ts";
import { acceptOccurrence, type Sending } from "../../rules/triggers/occurrences.ts";
import { type OnceKey, once } from "../runtime/idempotency.ts";

export interface AcceptedEvent {
  id: string;
  project: string;
  event: string;
  period: string;
  partition?: PartitionValues;
  receivedAt: string;
}

/** The transition that stores an occurrence, with a wake for each trigger that must look at it. */
export function acceptEvent(ledger: Ledger, event: Event, sending: Sending, key?: OnceKey): AcceptedEvent {
  return once(ledger, key, () => {
    const occurrence = acceptOccurrence(ledger, event, sending);
    checkAgainst(event.spec.payload, sending.payload, "payload");
    return {
      id: occurrenceId(occurrence),
      project: event.project,
      event: event.name,
      period: occurrence.period,
      ...partitionField(event),
      receivedAt: new Date(occurrence.receivedAt).toISOString(),
    };
  });
}
