import { validityInWords } from "../../api/action-words.ts";
import { withPartition } from "../../rules/partitions/partition.ts";
import { call } from "../client/request.ts";
import type { Event, Partition, Reference } from "../client/types.ts";
import { counted } from "../design/words.ts";
import { fullName } from "../state/address.ts";
import type { Action } from "./action.ts";
import { periodField } from "./fields.ts";
import { formOf, withJson } from "./schema-form.ts";

export type Sendable = Reference &
  Partial<Pick<Event, "cycle" | "payload" | "per">> & { partition?: Partition | undefined };

export function sendEvents(events: Sendable[], period?: string): Action {
  const [first] = events;
  const hasPeriods = events.some(({ cycle }) => cycle !== null);
  const grain = events.find(({ cycle }) => cycle)?.cycle ?? undefined;
  const names = Object.keys(first?.payload?.properties ?? { name: "" });
  const isShared = events.every(({ payload }) => JSON.stringify(payload) === JSON.stringify(first?.payload));
  const form = isShared ? formOf(first?.payload, "payload") : undefined;
  const dimensions = [...new Set(events.flatMap(({ per = [] }) => per))];
  return {
    ...{ name: "send", verb: "Send" },
    about: hasPeriods
      ? "Sending a period again renews it. Either all are sent, or none."
      : "Each occurrence starts a run, even if its payload was sent before.",
    subject: events.length === 1 && first ? first.name : counted(events.length, "event"),
    complete: events.some(({ payload }) => payload === undefined)
      ? async () => sendEvents(await Promise.all(events.map(declarationOf)), period)
      : undefined,
    fields: [
      hasPeriods && periodField("period", "Period", period, grain),
      hasPeriods && { name: "through", label: "Through", placeholder: "Optional: one for each period" },
      ...dimensions.map((name) => ({
        name: `per ${name}`,
        label: name,
        initial: first?.partition?.[name],
        required: true,
      })),
      ...(form?.fields ?? []),
      {
        name: "payload",
        hint: "As JSON.",
        rare: form !== undefined,
        label: "Payload",
        kind: "lines",
        placeholder: `{ ${names.map((name) => `"${name}": …`).join(", ")} }`,
      },
    ],
    body: ({ period, through, payload, ...typed }) => ({
      events: events.map((event) => ({
        event: fullName(event),
        partition: event.per && Object.fromEntries(event.per.map((name) => [name, typed[`per ${name}`] ?? ""])),
        payload: withJson(form?.read(typed), "The payload", payload),
        ...(event.cycle !== null && (through ? { from: period, through } : { period })),
      })),
    }),
  };
}

async function declarationOf({ partition, ...event }: Sendable): Promise<Sendable> {
  return { ...(await call("GET /v1/events/{name}", { params: { name: fullName(event) } })), partition };
}

export function revoke({ id, event, partition, period }: NonNullable<Event["lastOccurrence"]>): Action {
  return {
    ...{ name: "revoke", verb: "Revoke", subject: `${withPartition(event, partition)} ${period}`, isDestructive: true },
    about:
      "It stops counting as an input. Runs that it released are skipped if they have not started, and are otherwise stale. Periods that it fired wait for it again.",
    body: () => ({ occurrences: [id] }),
  };
}

export function changeValidity(event: Event): Action {
  return {
    ...{ name: "override-event", verb: "Change validity", subject: event.name },
    about:
      "How long an occurrence counts after it is received, those that have come already included. The change outlasts deploys.",
    fields: [
      {
        name: "validFor",
        label: "Valid for",
        placeholder: 'Such as "36h", or "forever"',
        hint: `Now ${validityInWords(event.validForMs)}. Empty goes back to what is declared.`,
      },
    ],
    body: ({ validFor = null }) => ({ events: [fullName(event)], validFor }),
  };
}
