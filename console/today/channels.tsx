import type { ReactNode } from "react";
import type { Dashboard } from "../client/types.ts";
import { Panel } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { counted } from "../design/words.ts";

/** It is shown only while some notice has not arrived. */
export function Channels({ channels }: Dashboard): ReactNode {
  if (channels.length === 0) return null;
  return (
    <Panel title="Notices that have not arrived">
      <Table
        rows={channels}
        keyOf={({ project, channel }) => `${project}/${channel}`}
        wide="Reason"
        columns={{
          Channel: ({ project, channel }) => `${project}/${channel}`,
          Unsent: ({ unsent }) => unsent > 0 && counted(unsent, "notice"),
          Oldest: ({ title }) => title,
          Since: ({ since }) => since && <Time at={since} />,
          Reason: ({ error, refused }) => (
            <>
              {error && <div>{error}</div>}
              {refused.map((recipient) => (
                <div key={recipient}>Refused {recipient}</div>
              ))}
            </>
          ),
        }}
      />
    </Panel>
  );
}
