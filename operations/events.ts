import type { Event } from "../rules/catalog.ts";
import { occurrenceId } from "../rules/ledger/ids.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import { acceptOccurrence, type Sending } from "../rules/triggers/occurrences.ts";
import { checkAgainst } from "./json-schema.ts";
import { type OnceKey, once } from "./once.ts";

export interface AcceptedEvent {
  id: string;
  project: string;
  event: string;
  period: string;
  receivedAt: string;
}

/** The transition that stores an occurrence, with the wakes that it owes. */
export function acceptEvent(ledger: Ledger, event: Event, sending: Sending, key?: OnceKey): AcceptedEvent {
  return once(ledger, key, () => {
    const occurrence = acceptOccurrence(ledger, event, sending);
    checkAgainst(event.spec.payload, sending.payload, "payload");
    return {
      id: occurrenceId(occurrence),
      project: event.project,
      event: event.name,
      period: occurrence.period,
      receivedAt: new Date(occurrence.receivedAt).toISOString(),
    };
  });
}
