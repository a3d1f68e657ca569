import type { Event, Reference } from "../client/types.ts";
import { counted } from "../design/words.ts";
import { fullName } from "../state/address.ts";
import { type Action, parsedJson } from "./action.ts";
import { periodField } from "./fields.ts";

export type Sendable = Reference & Partial<Pick<Event, "cycle" | "payload">>;

export function sendEvents(events: Sendable[], period?: string): Action {
  const [first] = events;
  const hasPeriods = events.some(({ cycle }) => cycle !== null);
  const names = Object.keys(first?.payload?.properties ?? { name: "" });
  return {
    ...{ name: "send", verb: "Send", about: "Sending a period again renews it. Either all are sent, or none." },
    subject: events.length === 1 && first ? first.name : counted(events.length, "event"),
    fields: [
      hasPeriods && periodField("period", "Period", period),
      hasPeriods && { name: "through", label: "Through", placeholder: "Optional: one for each period" },
      {
        name: "payload",
        label: "Payload",
        kind: "lines",
        placeholder: `{ ${names.map((name) => `"${name}": …`).join(", ")} }`,
      },
    ],
    body: ({ period, through, payload }) => ({
      events: events.map((event) => ({
        event: fullName(event),
        payload: parsedJson("The payload", payload),
        ...(event.cycle !== null && (through ? { from: period, through } : { period })),
      })),
    }),
  };
}

export function revoke({ id, event, period }: NonNullable<Event["lastOccurrence"]>): Action {
  return {
    ...{ name: "revoke", verb: "Revoke", subject: `${event} ${period}`, isDestructive: true },
    about: "It stops counting as an input. Runs that it has released are left alone.",
    body: () => ({ occurrences: [id] }),
  };
}

export function changeValidity(event: Event): Action {
  return {
    ...{ name: "override-event", verb: "Change validity", subject: event.name },
    about: "How long an occurrence counts after it is received. The change outlasts deploys.",
    fields: [
      {
        name: "validFor",
        label: "Valid for",
        hint: 'Such as "36h", or "forever". Empty goes back to what is declared.',
      },
    ],
    body: ({ validFor = null }) => ({ events: [fullName(event)], validFor }),
  };
}
