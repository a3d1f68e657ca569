import type { ReactNode } from "react";
import type { RunDetail } from "../client/types.ts";
import { Panel } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { Table } from "../design/table.tsx";

export function Checks({ run }: { run: RunDetail }): ReactNode {
  const checks = run.nodes.flatMap(({ name, check }) => (check ? { name, ...check } : []));
  if (checks.length === 0) return null;
  return (
    <Panel title="Checks">
      <Table
        rows={checks}
        keyOf={({ name }) => name}
        wide="Found"
        columns={{
          Check: ({ name }) => <strong>{name}</strong>,
          Result: ({ status }) => <Status of={status} />,
          Found: ({ summary, rows }) => (
            <>
              <p>{summary}</p>
              {rows.length > 0 && <SampleRows rows={rows} />}
            </>
          ),
        }}
      />
    </Panel>
  );
}

function SampleRows({ rows }: { rows: object[] }): ReactNode {
  return (
    <details>
      <summary>Sample rows ({rows.length})</summary>
      <pre>{rows.map((row) => JSON.stringify(row)).join("\n")}</pre>
    </details>
  );
}
