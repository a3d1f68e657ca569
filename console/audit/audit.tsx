import type { ReactNode } from "react";
import { Link } from "wouter";
import type { ItemOf, QueryOf } from "../../api/contract.ts";
import { ProjectFilter, TextFilter } from "../design/filters.tsx";
import { TaskLink } from "../design/links.tsx";
import { Paged } from "../design/loaded.tsx";
import { Page } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { runPath, useAddress } from "../state/address.ts";

const RUN_ID = /^\d+_([\dT:b-]+)_(\d+)$/;

export function AuditPage(): ReactNode {
  const { get } = useAddress();
  return (
    <Page
      title="Audit log"
      about="Who did what, newest first."
      actions={
        <>
          <TextFilter name="actor" label="Who" className="short" />
          <TextFilter name="action" label="Action" className="short" />
          <ProjectFilter />
        </>
      }
    >
      <AuditLog query={{ actor: get("actor"), action: get("action"), project: get("project") }} />
    </Page>
  );
}

/** In an override, `null` clears a setting. Anywhere else it means that nothing was given. */
function detailsInWords({ action, details }: ItemOf<"GET /v1/audit">): string {
  return Object.entries(details)
    .flatMap(([name, value]) => {
      if (value === null) return action.startsWith("override") ? `${name}: cleared` : [];
      return `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
    })
    .join(" · ");
}

export function AuditLog({ query }: { query: QueryOf<"GET /v1/audit"> }): ReactNode {
  return (
    <div className="panel">
      <Paged route="GET /v1/audit" input={{ query: { ...query, limit: 50 } }} empty="No operations are on record.">
        {(entries) => (
          <Table
            rows={entries}
            keyOf={(_, index) => index}
            wide="Details"
            columns={{
              When: ({ at }) => <Time at={at} />,
              Who: ({ actor }) => actor,
              Action: ({ action }) => <strong>{action}</strong>,
              Task: !query.task && (({ task, ...entry }) => task && <TaskLink task={task} {...entry} />),
              On: ({ subject, project }) =>
                subject && RUN_ID.test(subject) ? (
                  <Link className="key" href={runPath(subject)}>
                    {subject.replace(RUN_ID, "$1 #$2")}
                  </Link>
                ) : (
                  <span className="clipped" title={subject ?? project}>
                    {subject ?? project}
                  </span>
                ),
              Details: (entry) => <span className="muted">{detailsInWords(entry)}</span>,
            }}
          />
        )}
      </Paged>
    </div>
  );
}
