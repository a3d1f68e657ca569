import { overrideEvent } from "../../rules/actions/pause.ts";
import type { Event } from "../../rules/catalog/catalog.ts";
import { eventNamed, eventWithId } from "../../rules/catalog/lookup.ts";
import { parseEventId, parseOccurrenceId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Occurrence } from "../../rules/ledger/records.ts";
import { partitionNamed } from "../../rules/partitions/select.ts";
import { Refusal } from "../../rules/refusal.ts";
import { HOUR, MINUTE } from "../../rules/time/days.ts";
import { periodOfKey, periodsIn, readKey, type Span } from "../../rules/time/period.ts";
import { revokeOccurrence, type Sending } from "../../rules/triggers/occurrences.ts";
import { findEvent, type Scope } from "../access/scope.ts";
import { durationGiven } from "../access/tokens.ts";
import { type AcceptedEvent, acceptEvent } from "../engine/events.ts";
import { MAX_ITEMS, MAX_NAMES } from "../queries/shapes/common.ts";
import type { OccurrenceView } from "../queries/shapes/runs.ts";
import { occurrenceNow } from "../queries/views.ts";
import { pacer } from "../runtime/pacing.ts";
import { transact } from "../runtime/transact.ts";
import type { ActionRequest } from "./shapes.ts";
import { type Outcome, type Step, unchangedUnless } from "./step.ts";

type Sent = ActionRequest<"send">["events"][number];

const SHORTEST_MS = { minute: MINUTE, hour: HOUR, day: 23 * HOUR };
const MAX_PAYLOAD_KIB = 256;
const MAX_ALL_PAYLOADS_MIB = 16;
const MAX_WAKES = 50_000;

/** The hot path. It makes no query of its own, unless this process has not heard of the event or the member yet. */
export async function sendEvent(
  scope: Scope,
  name: string,
  sent: Pick<Sent, "period" | "partition" | "payload">,
  key: string | undefined,
): Promise<AcceptedEvent> {
  const find = (catalog: Scope["catalog"], text: string): Event =>
    partitionNamed(findEvent({ ...scope, catalog }, text, "change"), sent.partition);
  let known: Event;
  try {
    known = find(scope.catalog, name);
  } catch {
    known = find(await scope.services.store.catalog(), name);
  }
  const sending = sendingOf(scope, sent);
  const onceKey = key === undefined ? undefined : { scope: `${scope.caller.name} ${known.id}`, key, request: sending };
  return transact(scope.services, known.project, (ledger) => {
    // A deploy may have changed what the name means, or who may send it.
    const event = ledger.catalog === scope.catalog ? known : find(ledger.catalog, known.base.id);
    return acceptEvent(ledger, event, sending, onceKey);
  });
}

export async function sendSteps(scope: Scope, { events }: ActionRequest<"send">): Promise<Step[]> {
  const giveWay = pacer();
  const steps: Step[] = [];
  let allBytes = 0;
  let wakes = 0;
  for (const [index, sent] of events.entries()) {
    const named = <Result>(attempt: () => Result): Result => {
      try {
        return attempt();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const needsName = events.length > 1 && !error.message.includes(`"${sent.event}"`);
        const which = needsName ? `Event "${sent.event}"${sent.period ? ` for ${sent.period}` : ""}: ` : "";
        const field = `events.${index}.${error.field ?? "event"}`;
        throw new Refusal(error.kind, which + error.message, { fix: error.fix, field });
      }
    };
    const event = named(() => partitionNamed(findEvent(scope, sent.event, "change"), sent.partition));
    const periods = named(() => periodsSent(event, sent, MAX_NAMES - steps.length));
    const bytes = Buffer.byteLength(JSON.stringify(sent.payload ?? null));
    // Each occurrence of a range stores its own copy of the payload.
    allBytes += bytes * periods.length;
    named(() => checkPayloadSize(bytes, allBytes));
    for (const period of periods) {
      const sending = sendingOf(scope, { ...sent, period });
      wakes += named(() => wakesOwed(event, sending));
      if (wakes > MAX_WAKES && steps.length > 0)
        throw new Refusal(
          "too-large",
          `These occurrences are waited for over ${MAX_WAKES.toLocaleString("en")} times in all.`,
          {
            field: `events.${index}`,
            fix: `Send at most ${steps.length} of them at a time.`,
          },
        );
      const step = stepOn(event, (ledger, current) => {
        const { id } = named(() => acceptEvent(ledger, current, sending));
        return { occurrence: occurrenceNow(ledger, current, ledger.occurrence(id) as Occurrence) };
      });
      steps.push({ ...step, sent: [sending.period, sending.payload], essential: true });
      await giveWay();
    }
  }
  return steps;
}

export function revokeSteps(scope: Scope, { occurrences }: ActionRequest<"revoke">): Step[] {
  return occurrences.map((id) => {
    const missing = (): Refusal =>
      new Refusal("not-found", `There is no occurrence "${id}".`, { fix: "An id is PROJECT/EVENT/PERIOD/NUMBER." });
    const parts = parseOccurrenceId(id);
    if (!parts) throw missing();
    const { project, name } = parseEventId(parts.event);
    findEvent(scope, `${project}/${name}`, "change");
    const found = eventWithId(scope.catalog, parts.event);
    if (!found) throw missing();
    const step = stepOn(found, (ledger, event) => {
      const occurrence = ledger.occurrence(id);
      if (!occurrence) throw missing();
      const outcome = unchangedUnless(occurrence.revokedAt === null, `${id} is revoked already.`);
      revokeOccurrence(ledger, event, occurrence);
      return { ...outcome, occurrence: occurrenceNow(ledger, event, occurrence) };
    });
    return { ...step, subject: id };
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
    stepOn(findEvent(scope, name, "change"), (ledger, event) => {
      const recent = validity === undefined ? [] : ledger.occurrences.by.received.list(event.id, "", MAX_ITEMS);
      const views = (): OccurrenceView[] => recent.map((occurrence) => occurrenceNow(ledger, event, occurrence));
      const before = views();
      const outcome = unchangedUnless(overrideEvent(ledger, event, change), `${event.name} is set so already.`);
      return { ...outcome, revalued: views().filter(({ state }, index) => state !== before[index]?.state) };
    }),
  );
}

function stepOn(event: Event, act: (ledger: Ledger, event: Event) => Outcome | undefined): Step {
  const { project, id: subject, partition } = event;
  const current = ({ catalog }: Ledger): Event =>
    partition ? partitionNamed(eventNamed(catalog, event), partition.values) : eventNamed(catalog, event);
  return { project, taskId: null, subject, act: (ledger) => act(ledger, current(ledger)) };
}

/** An occurrence wakes each period that waits for it, and a wide window makes that many. */
function wakesOwed({ spec: { cycle, timeZone }, dependants }: Event, { period: text }: Sending): number {
  if (cycle === null || text === undefined) return dependants.length;
  const period = periodOfKey(readKey(text, cycle, timeZone), timeZone);
  return dependants.reduce(
    (sum, { trigger, link }) => sum + (trigger.spec.match === "latest" ? 1 : link.holders(period).length),
    0,
  );
}

function checkPayloadSize(bytes: number, allBytes: number): void {
  if (bytes > MAX_PAYLOAD_KIB * 2 ** 10)
    throw new Refusal("too-large", `A payload can be at most ${MAX_PAYLOAD_KIB} KiB.`, {
      field: "payload",
      fix: "Store the data elsewhere, and send its address.",
    });
  if (allBytes > MAX_ALL_PAYLOADS_MIB * 2 ** 20)
    throw new Refusal(
      "too-large",
      `One request can send at most ${MAX_ALL_PAYLOADS_MIB} MiB of payloads, counted once for each occurrence.`,
      { field: "payload", fix: "Split the range, or send a smaller payload." },
    );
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
    new Refusal("too-large", `One request can send at most ${MAX_NAMES} occurrences.`, {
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
  if (span.end - span.start > 2 * MAX_NAMES * SHORTEST_MS[cycle]) throw tooLarge();
  const periods = periodsIn(span, cycle, timeZone);
  if (periods.length > most) throw tooLarge();
  return periods.map(({ key }) => key);
}
