import type { ReactNode } from "react";
import { durationInWords } from "../../rules/time/words.ts";
import { Offer } from "../actions/offer.tsx";
import { sendEvents } from "../actions/on-events.ts";
import { useMay } from "../client/me.ts";
import type { Event } from "../client/types.ts";
import { NameLink } from "../design/links.tsx";
import { Paged } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { SelectOne, useSelection } from "../design/selection.tsx";
import { Status } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { counted } from "../design/words.ts";
import { fullName } from "../state/address.ts";

export function validityOf({ validForMs, overridden }: Event): string {
  return `${validForMs === null ? "forever" : durationInWords(validForMs)}${overridden.includes("validFor") ? " (override)" : ""}`;
}

export function EventsPage(): ReactNode {
  return (
    <Page title="Events" about="What tasks wait for from outside.">
      <Paged route="GET /v1/events" empty="No event is declared.">
        {(events) => <EventTable events={events} />}
      </Paged>
    </Page>
  );
}

function EventTable({ events }: { events: Event[] }): ReactNode {
  const maySend = useMay("send");
  const selection = useSelection(events.map(fullName));
  const chosen = events.filter((event) => selection.keys.includes(fullName(event)));
  return (
    <Panel
      title={chosen.length > 0 ? counted(chosen.length, "selected event") : counted(events.length, "event")}
      tools={chosen.length > 0 && <Offer primary actions={[sendEvents(chosen)]} />}
    >
      <Table
        rows={events}
        keyOf={fullName}
        wide="Description"
        columns={{
          Event: (event) => (
            <span className="choice">
              {maySend && <SelectOne selection={selection} id={fullName(event)} name={event.name} />}
              <NameLink kind="events" project={event.project} name={event.name} />
            </span>
          ),
          Description: ({ description }) => description,
          Cycle: ({ cycle }) => cycle ?? "queue",
          "Valid for": validityOf,
          Consumers: ({ consumers }) => counted(consumers.length, "task"),
          "Last occurrence": ({ lastOccurrence: last }) =>
            last ? (
              <span className="row tight">
                <span className="key">{last.period}</span> <Status of={last.state} />
              </span>
            ) : (
              <span className="muted">none</span>
            ),
          Received: ({ lastOccurrence }) => <Time at={lastOccurrence?.receivedAt ?? null} />,
          Actions: (event) => <Offer actions={[sendEvents([event])]} />,
        }}
      />
    </Panel>
  );
}
