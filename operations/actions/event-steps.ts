import { overrideEvent } from "../../rules/actions/pause.ts";
import type { Event } from "../../rules/catalog.ts";
import { parseOccurrenceId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Occurrence } from "../../rules/ledger/records.ts";
import { eventNamed } from "../../rules/lookup.ts";
import { Refusal } from "../../rules/refusal.ts";
import { HOUR, MINUTE } from "../../rules/time/days.ts";
import { periodOfKey, periodsIn, readKey, type Span } from "../../rules/time/period.ts";
import { revokeOccurrence, type Sending } from "../../rules/triggers/occurrences.ts";
import { findEvent, type Scope } from "../access/scope.ts";
import { durationGiven } from "../access/tokens.ts";
import { type AcceptedEvent, acceptEvent } from "../events.ts";
import { atField } from "../queries/match-runs.ts";
import { MOST_NAMES } from "../queries/shapes/common.ts";
import { occurrenceNow } from "../queries/views.ts";
import { transact } from "../transact.ts";
import type { Outcome, Step } from "./perform.ts";
import type { ActionRequest } from "./shapes.ts";

type Sent = ActionRequest<"send">["events"][number];

const SHORTEST_MS = { minute: MINUTE, hour: HOUR, day: 23 * HOUR };

/** The hot path. It makes no query of its own, unless this process has not heard of the event yet. */
export async function sendEvent(
  scope: Scope,
  name: string,
  sent: Pick<Sent, "period" | "payload">,
  key: string | undefined,
): Promise<AcceptedEvent> {
  let known: Event;
  try {
    known = findEvent(scope, name, "change");
  } catch {
    known = findEvent({ ...scope, catalog: await scope.services.store.catalog() }, name, "change");
  }
  const sending = sendingOf(scope, sent);
  const onceKey = key === undefined ? undefined : { scope: `${scope.caller.name} ${known.id}`, key, request: sending };
  return transact(scope.services, known.project, (ledger) => {
    // A deploy may have changed what the name means, or who may send it.
    const event =
      ledger.catalog === scope.catalog ? known : findEvent({ ...scope, catalog: ledger.catalog }, known.id, "change");
    return acceptEvent(ledger, event, sending, onceKey);
  });
}

export function sendSteps(scope: Scope, { events }: ActionRequest<"send">): Step[] {
  const steps: Step[] = [];
  events.forEach((sent, index) => {
    const named = <Result>(attempt: () => Result): Result => {
      try {
        return attempt();
      } catch (error) {
        throw atField(error, `events.${index}.${(error as Refusal).field ?? "event"}`);
      }
    };
    const event = named(() => findEvent(scope, sent.event, "change"));
    for (const period of named(() => periodsSent(event, sent, MOST_NAMES - steps.length))) {
      const sending = sendingOf(scope, { ...sent, period });
      const step = stepOn(event, (ledger, current) => {
        const { id } = named(() => acceptEvent(ledger, current, sending));
        return { occurrence: occurrenceNow(ledger, current, ledger.occurrence(id) as Occurrence) };
      });
      steps.push({ ...step, essential: true });
    }
  });
  return steps;
}

export function revokeSteps(scope: Scope, { occurrences }: ActionRequest<"revoke">): Step[] {
  return occurrences.map((id) => {
    const missing = (): Refusal =>
      new Refusal("not-found", `There is no occurrence "${id}".`, { fix: "An id is PROJECT/EVENT/PERIOD/NUMBER." });
    const parts = parseOccurrenceId(id);
    if (!parts) throw missing();
    return stepOn(findEvent(scope, parts.event, "change"), (ledger, event) => {
      const occurrence = ledger.occurrence(id);
      if (!occurrence) throw missing();
      revokeOccurrence(ledger, event, occurrence);
      return { occurrence: occurrenceNow(ledger, event, occurrence) };
    });
  });
}

export function overrideEventSteps(
  scope: Scope,
  { events, validFor, description }: ActionRequest<"override-event">,
): Step[] {
  if (validFor === undefined && description === undefined)
    throw new Refusal("invalid", "There is nothing to change.", { fix: 'Give "validFor" or "description".' });
  const validity =
    typeof validFor === "string"
      ? { forMs: validFor === "forever" ? null : durationGiven(validFor, "validFor") }
      : validFor;
  const change = { ...(validity !== undefined && { validity }), ...(description !== undefined && { description }) };
  return events.map((name) =>
    stepOn(findEvent(scope, name, "change"), (ledger, event) => void overrideEvent(ledger, event, change)),
  );
}

function stepOn(event: Event, act: (ledger: Ledger, event: Event) => Outcome | undefined): Step {
  const { project, id: subject } = event;
  return { project, taskId: null, subject, act: (ledger) => act(ledger, eventNamed(ledger.catalog, event)) };
}

function sendingOf({ caller }: Scope, { period, payload = null }: Pick<Sent, "period" | "payload">): Sending {
  return { period: period?.toString(), payload, sentBy: caller.name };
}

function periodsSent(
  { name, spec: { cycle, timeZone } }: Event,
  { period, from, through }: Sent,
  most: number,
): Sent["period"][] {
  const tooLarge = (): Refusal =>
    new Refusal("too-large", `One request can send at most ${MOST_NAMES} occurrences.`, {
      field: "through",
      fix: "Split it.",
    });
  if (most < 1) throw tooLarge();
  if (from === undefined && through === undefined) return [period];
  if (cycle === null)
    throw new Refusal("invalid", `Event "${name}" is a queue, and has no periods.`, { field: "from" });
  if (from === undefined || through === undefined || period !== undefined)
    throw new Refusal("invalid", 'Give either "period", or both "from" and "through".', { field: "from" });
  // A date covers its whole day.
  const edge = (text: string): Span =>
    periodOfKey(readKey(text, /^\d{4}-?\d\d-?\d\d$/.test(text) ? "day" : cycle, timeZone), timeZone);
  const span = { start: edge(from).start, end: edge(through).end };
  if (span.start >= span.end)
    throw new Refusal("invalid", `The range starts at ${from}, after its end, ${through}.`, { field: "from" });
  if (span.end - span.start > 2 * MOST_NAMES * SHORTEST_MS[cycle]) throw tooLarge();
  const periods = periodsIn(span, cycle, timeZone);
  if (periods.length > most) throw tooLarge();
  return periods.map(({ key }) => key);
}
