import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { durationInWords } from "../../rules/time/words.ts";
import { Offer } from "../actions/offer.tsx";
import { retry, targetOf } from "../actions/on-runs.ts";
import { useApi } from "../client/queries.ts";
import type { NodeRun, RunDetail } from "../client/types.ts";
import { Loaded } from "../design/loaded.tsx";
import { Facts, Json } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { Time } from "../design/time.tsx";
import { GraphView } from "../graph/graph.tsx";
import { runPath } from "../state/address.ts";
import { waitFacts } from "./waits.tsx";

export function edgeLabel({ on, when }: NodeRun["after"][number]): string | undefined {
  return when ?? (on === "succeeded" ? undefined : on);
}

function tookOf({ attempts: [first], endedAt }: NodeRun): string | undefined {
  return first && endedAt ? durationInWords(Date.parse(endedAt) - Date.parse(first.startedAt)) : undefined;
}

export function NodeGraph({ run }: { run: RunDetail }): ReactNode {
  const { nodes } = run;
  const [chosen, choose] = useState<string>();
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const urgent =
    byName.get(run.failedNode ?? "") ??
    nodes.find(({ status }) => status === "running") ??
    nodes.find(({ wait }) => wait) ??
    nodes.find(({ status }) => status === "failed");
  const node = byName.get(chosen ?? "") ?? urgent ?? (nodes[0] as NodeRun);
  const about = (
    <>
      <div className="row">
        <h3>{node.name}</h3>
        <Status of={node.wait ? "waiting" : node.status} />
      </div>
      <NodeFacts node={node} across={nodes.length === 1} />
      {node.status === "succeeded" && <Output key={node.name} id={run.id} node={node.name} />}
      {run.endedAt && nodes.length > 1 && (
        <Offer actions={[{ ...retry(targetOf(run), nodes, node.name), verb: "Retry from here" }]} />
      )}
    </>
  );
  if (nodes.length === 1) return run.startedAt && <div className="panel padded stack">{about}</div>;
  return (
    <GraphView
      label="Nodes"
      tools={<h2>Nodes</h2>}
      cards={nodes.map((each) => ({
        id: each.name,
        title: each.name,
        status: each.wait ? "waiting" : each.status,
        note: each.wait?.for ?? tookOf(each) ?? each.kind,
      }))}
      arrows={nodes.flatMap(({ name, after }) =>
        after.map((edge) => ({ from: edge.node, to: name, label: edgeLabel(edge) })),
      )}
      chosen={node.name}
      onChoose={choose}
      details={(name) => <NodeFacts node={byName.get(name) ?? node} />}
      aside={about}
    />
  );
}

function NodeFacts({ node, across = false }: { node: NodeRun; across?: boolean }): ReactNode {
  const { kind, attempts, reason, chose, keptFrom, invoked } = node;
  return (
    <Facts
      across={across}
      of={{
        Kind: kind,
        Started: attempts[0] && <Time at={attempts[0].startedAt} />,
        Took: tookOf(node),
        Attempts: attempts.length > 1 && attempts.length,
        Reason: reason ?? (node.status !== "succeeded" && attempts.findLast(({ error }) => error)?.error),
        ...waitFacts(node),
        Chose: chose,
        Output: keptFrom && <Link href={runPath(keptFrom)}>Kept from an earlier run</Link>,
        Invoked: invoked && <Link href={runPath(invoked)}>Open the run</Link>,
      }}
    />
  );
}

/** An output may be megabytes, so it is read only when asked for. */
function Output({ id, node }: { id: string; node: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const query = useApi("GET /v1/runs/{id}/output", { params: { id }, query: { node } }, { enabled: isOpen });
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Output</summary>
      {isOpen && <Loaded query={query}>{({ output }) => <Json value={output} />}</Loaded>}
    </details>
  );
}
