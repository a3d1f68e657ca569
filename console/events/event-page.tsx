import type { ReactNode } from "react";
import { Link } from "wouter";
import { partitionInWords, withPartition } from "../../rules/partitions/partition.ts";
import { Offer } from "../actions/offer.tsx";
import { changeValidity, revoke, sendEvents } from "../actions/on-events.ts";
import { useApi } from "../client/queries.ts";
import type { Event, Reference } from "../client/types.ts";
import { TextFilter } from "../design/filters.tsx";
import { NameLink } from "../design/links.tsx";
import { Loaded, Paged } from "../design/loaded.tsx";
import { Facts, Json, Page, Panel } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { counted } from "../design/words.ts";
import { fullName, runPath, useAddress, usePartition } from "../state/address.ts";
import { validityOf } from "./events-page.tsx";

const CONSUMERS_SHOWN = 100;
const PAYLOAD_GLIMPSE = 80;

export function EventPage(reference: Reference): ReactNode {
  const period = useAddress().get("period");
  const partition = usePartition();
  const query = useApi("GET /v1/events/{name}", { params: { name: fullName(reference) } });
  const event = query.data;
  return (
    <Page
      title={withPartition(reference.name, partition)}
      trail={[["Events", "/events"]]}
      about={event?.description}
      actions={
        event && (
          <Offer primary shown={2} actions={[sendEvents([{ ...event, partition }], period), changeValidity(event)]} />
        )
      }
    >
      <Loaded query={query}>
        {(event) => (
          <>
            <div className="panel padded stack">
              <EventFacts event={event} />
              {event.payload && (
                <details>
                  <summary>Schema of the payload</summary>
                  <Json value={event.payload} />
                </details>
              )}
            </div>
            <Occurrences event={event} period={period} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function EventFacts({ event }: { event: Event }): ReactNode {
  const { project, cycle, timeZone, consumers } = event;
  return (
    <Facts
      across
      of={{
        ...{ Project: project, Cycle: cycle ?? "queue", "Valid for": validityOf(event), Zone: timeZone },
        Per: event.per?.join(", "),
        Consumers: (
          <span className="row">
            {consumers.slice(0, CONSUMERS_SHOWN).map((task) => (
              <NameLink key={fullName(task)} {...task} />
            ))}
            {consumers.length > CONSUMERS_SHOWN && `and ${counted(consumers.length - CONSUMERS_SHOWN, "other")}`}
            {consumers.length === 0 && "none"}
          </span>
        ),
      }}
    />
  );
}

function Occurrences({ event, period }: { event: Event; period: string | undefined }): ReactNode {
  const partition = usePartition();
  return (
    <Panel title="Occurrences" tools={<TextFilter name="period" label="Only this period" className="short" />}>
      <Paged
        route="GET /v1/events/{name}/occurrences"
        input={{ params: { name: fullName(event) }, query: { period, partition, limit: 50 } }}
        empty={period ? `None has been sent for ${period}.` : "None has been sent."}
      >
        {(occurrences) => (
          <Table
            rows={occurrences}
            keyOf={({ id }) => id}
            wide="Payload"
            columns={{
              State: ({ state }) => <Status of={state} />,
              Period: (each) => <span className="key">{each.period}</span>,
              Partition: event.per && ((each) => partitionInWords(each.partition ?? {})),
              Received: ({ receivedAt }) => <Time at={receivedAt} />,
              By: ({ sentBy }) => sentBy,
              Expires: ({ expiresAt }) => <Time at={expiresAt} />,
              Payload: ({ payload }) => <Payload value={payload} />,
              Released: ({ consumers }) =>
                consumers.map(({ id, task, partition, period }) => (
                  <p key={id}>
                    <Link href={runPath(id)} title={period}>
                      {withPartition(task, partition)}
                    </Link>
                  </p>
                )),
              Actions: (each) => each.state === "live" && <Offer actions={[revoke(each)]} />,
            }}
          />
        )}
      </Paged>
    </Panel>
  );
}

function Payload({ value }: { value: unknown }): ReactNode {
  const text = JSON.stringify(value);
  if (text.length <= PAYLOAD_GLIMPSE) return value !== null && <code>{text}</code>;
  return (
    <details>
      <summary>
        <code>{text.slice(0, PAYLOAD_GLIMPSE)}…</code>
      </summary>
      <Json value={value} />
    </details>
  );
}
