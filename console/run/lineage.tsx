import type { ReactNode } from "react";
import { Link } from "wouter";
import type { RunDetail } from "../client/types.ts";
import { NameLink } from "../design/links.tsx";
import { Empty } from "../design/loaded.tsx";
import { Panel } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { RunTable } from "../runs/run-table.tsx";
import { pathOf } from "../state/address.ts";

export function Lineage({ run }: { run: RunDetail }): ReactNode {
  const { releasedBy, released, project, task, period } = run;
  const { runs, occurrences } = releasedBy;
  return (
    <>
      <Panel title="Released by">
        {runs.length + occurrences.length === 0 && <Empty>No run or occurrence has released it.</Empty>}
        {runs.length > 0 && <RunTable runs={runs} />}
        {occurrences.length > 0 && (
          <Table
            rows={occurrences}
            keyOf={({ id }) => id}
            wide="Sent by"
            columns={{
              State: ({ state }) => <Status of={state} />,
              Event: (each) => (
                <NameLink
                  kind="events"
                  project={each.project}
                  name={each.event}
                  partition={each.partition}
                  period={each.period}
                />
              ),
              Period: (each) => <span className="key">{each.period}</span>,
              Received: ({ receivedAt }) => <Time at={receivedAt} />,
              "Sent by": ({ sentBy }) => sentBy,
            }}
          />
        )}
      </Panel>
      <Panel
        title="Released"
        tools={
          <Link href={pathOf("tasks", { project, name: task }, { period, tab: "dependencies" })}>
            See the dependency graph
          </Link>
        }
      >
        {released.length > 0 ? <RunTable runs={released} /> : <Empty>It has released no run.</Empty>}
      </Panel>
    </>
  );
}
