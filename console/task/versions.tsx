import type { ReactNode } from "react";
import { useApi } from "../client/queries.ts";
import { Empty, Loaded, Paged } from "../design/loaded.tsx";
import { Panel } from "../design/page.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { useAddress } from "../state/address.ts";

const TONES: Record<string, string> = { "+": "good", "-": "bad", "@": "quiet" };

export function Versions({ name }: { name: string }): ReactNode {
  const { get, set } = useAddress();
  const [from, to] = ["from", "to"].map((end) => Number(get(end)) || undefined);
  const diff = useApi("GET /v1/tasks/{name}/diff", { params: { name }, query: { from, to } }, { keep: true });
  const chooser = (end: "from" | "to", deploy: number): ReactNode => (
    <input
      type="radio"
      name={end}
      aria-label={`Compare ${end} deploy ${deploy}`}
      checked={({ from, to }[end] ?? diff.data?.[end]) === deploy}
      onChange={() => set({ [end]: deploy })}
    />
  );
  return (
    <>
      <div className="panel">
        <Paged
          route="GET /v1/tasks/{name}/versions"
          input={{ params: { name }, query: { limit: 10 } }}
          empty="It has no versions."
        >
          {(versions) => (
            <Table
              rows={versions}
              keyOf={({ deploy }) => deploy}
              wide="Commit"
              columns={{
                From: ({ deploy }) => chooser("from", deploy),
                To: ({ deploy }) => chooser("to", deploy),
                Deploy: ({ deploy }) => deploy,
                Version: ({ version }) => <code>{version.slice(0, 10)}</code>,
                Name: (version) => version.name,
                When: ({ deployedAt }) => <Time at={deployedAt} />,
                By: ({ deployedBy }) => deployedBy,
                Commit: ({ commit }) => <code>{commit}</code>,
              }}
            />
          )}
        </Paged>
      </div>
      <Loaded query={diff}>
        {({ from, to, parts }) => (
          <Panel title={from === null ? `Deploy ${to}, its first version` : `From deploy ${from} to deploy ${to}`}>
            {parts.length === 0 && <Empty>They do not differ.</Empty>}
            {parts.map(({ name, patch }) => (
              <div key={name} className="stack padded">
                <h3>{name}</h3>
                <Patch patch={patch} />
              </div>
            ))}
          </Panel>
        )}
      </Loaded>
    </>
  );
}

function Patch({ patch }: { patch: string }): ReactNode {
  const lines = patch
    .slice(Math.max(0, patch.search(/^@@/m)))
    .trimEnd()
    .split("\n")
    .filter((line) => !line.startsWith("\\"));
  return (
    <pre className="code patch">
      {lines.map((line, index) => (
        <span key={index} data-tone={TONES[line[0] ?? ""]}>
          {line}
        </span>
      ))}
    </pre>
  );
}
