import type { ReactNode } from "react";
import type { RunDetail } from "../client/types.ts";
import { Paged } from "../design/loaded.tsx";
import { Panel } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { figure } from "../design/words.ts";

export function Statistics({ run }: { run: RunDetail }): ReactNode {
  const rows = run.nodes.flatMap(({ name, statistics }) => (statistics ? { name, ...statistics } : []));
  return (
    <>
      <Panel title="Statistics">
        <Table
          rows={rows}
          keyOf={({ name }) => name}
          wide="Dirty"
          columns={{
            Node: ({ name }) => <strong>{name}</strong>,
            Read: ({ read }) => figure(read),
            Written: ({ written }) => figure(written),
            Filtered: ({ filtered = 0 }) => figure(filtered),
            Titles: ({ titles = 0 }) => figure(titles),
            Blanks: ({ blanks = 0 }) => figure(blanks),
            Bytes: ({ bytes }) => figure(bytes),
            "Rows a second": ({ rowsPerSecond }) => figure(Math.round(rowsPerSecond)),
            Dirty: ({ dirty }) =>
              Object.entries(dirty)
                .map(([reason, count]) => `${figure(count)} (${reason})`)
                .join(", ") || "0",
          }}
        />
      </Panel>
      <Panel title="Dirty rows">
        <Paged
          route="GET /v1/runs/{id}/dirty-rows"
          input={{ params: { id: run.id }, query: { limit: 50 } }}
          empty="No row was set aside."
        >
          {(dirty) => (
            <Table
              rows={dirty}
              keyOf={(_, index) => index}
              wide="Reason and row"
              columns={{
                Node: ({ node }) => node,
                Line: ({ line }) => figure(line),
                "Reason and row": ({ reason, row }) => (
                  <>
                    <p>{reason}</p>
                    <code className="muted">{JSON.stringify(row)}</code>
                  </>
                ),
              }}
            />
          )}
        </Paged>
      </Panel>
    </>
  );
}
