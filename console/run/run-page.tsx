import { withPartition } from "../../rules/partitions/partition.ts";
import { Items } from "./items.tsx";
import "./run.css";
import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Offer } from "../actions/offer.tsx";
import { periodActions } from "../actions/on-runs.ts";
import { useMe } from "../client/me.ts";
import { useApi } from "../client/queries.ts";
import type { RunDetail } from "../client/types.ts";
import { RunLink } from "../design/links.tsx";
import { Loaded } from "../design/loaded.tsx";
import { Facts, Page, Panel, Tabs } from "../design/page.tsx";
import { RunStatus, StatusIcon, toneOf } from "../design/status.tsx";
import { Elapsed, Time } from "../design/time.tsx";
import { fullName, pathOf, runPath, withQuery } from "../state/address.ts";
import { inputsOf } from "../task/overview.tsx";
import { Why } from "../why/why.tsx";
import { Checks } from "./checks.tsx";
import { Lineage } from "./lineage.tsx";
import { Logs } from "./logs.tsx";
import { NodeGraph } from "./node-graph.tsx";
import { Statistics } from "./statistics.tsx";
import { Timeline } from "./timeline.tsx";
import { Approvals } from "./waits.tsx";

/** The change stream does not tell of every node. */
const WHILE_RUNNING_MS = 1000;

const WAKES = { none: "wakes nothing", waiting: "releases what is waiting", all: "runs all downstream again" };

export function RunPage({ id }: { id: string }): ReactNode {
  const input = { params: { id } };
  const isRunning = useApi("GET /v1/runs/{id}", input).data?.status === "running";
  const query = useApi("GET /v1/runs/{id}", input, { everyMs: isRunning ? WHILE_RUNNING_MS : undefined });
  return <Loaded query={query}>{(run) => <Run run={run} />}</Loaded>;
}

function Run({ run }: { run: RunDetail }): ReactNode {
  const { uiUrl, namespace } = useMe().temporal;
  const task = { project: run.project, name: run.task };
  const { period, partition, status, nodes, workflowId } = run;
  const declared = useApi(
    "GET /v1/tasks/{name}",
    { params: { name: fullName(task) } },
    { enabled: status === "waiting" },
  ).data;
  const newest = useApi("GET /v1/runs", {
    query: { task: [fullName(task)], period, partition, newest: true, limit: 1 },
  }).data?.items[0];
  const newer = run.replaced && !run.aside && newest && newest.number > run.number && newest;
  // A node of any kind may report items.
  const firstItems = useApi("GET /v1/runs/{id}/items", { params: { id: run.id }, query: { limit: 1 } }).data?.items;
  const hasItems = nodes.some(({ kind }) => kind === "forEach") || Boolean(firstItems?.length);
  const actions = periodActions({
    ...run,
    inputs: inputsOf(declared),
    isHeld: declared?.heldPeriods.includes(period) ?? false,
  });
  return (
    <Page
      title={`${withPartition(run.task, partition)} ${period} #${run.number}`}
      trail={[
        ["Runs", "/runs"],
        [fullName(task), pathOf("tasks", task, { period, partition })],
      ]}
      badges={<RunStatus run={run} />}
      actions={
        <>
          {uiUrl && workflowId && (
            <a
              className="button"
              href={`${uiUrl}/namespaces/${encodeURIComponent(namespace)}/workflows/${encodeURIComponent(workflowId)}`}
              target="_blank"
              rel="noreferrer"
            >
              Open in Temporal <ExternalLink />
            </a>
          )}
          {!(newer && run.endedAt) && (
            <Offer actions={actions} shown={2} primary={status === "failed" || status === "terminated"} />
          )}
        </>
      }
    >
      {newer && (
        <p className="notice row" data-tone="quiet">
          A newer run is the state of this period: <RunLink run={newer} /> <RunStatus run={newer} />
        </p>
      )}
      {run.endedAt && run.reason && (
        <div className="notice" data-tone={toneOf(status)}>
          <StatusIcon of={status} />
          <div>{run.reason}</div>
        </div>
      )}
      <Approvals run={run} />
      <div className="panel padded">
        <RunFacts run={run} />
      </div>
      {!newer && !run.aside && status !== "succeeded" && (!run.endedAt || !run.startedAt) && (
        <Panel title="Why">
          <Why task={task} period={period} partition={partition} />
        </Panel>
      )}
      {nodes.length > 0 && <NodeGraph run={run} />}
      <Checks run={run} />
      <Tabs
        of={{
          Logs: run.startedAt && <Logs run={run} />,
          Items: run.startedAt && hasItems && <Items run={run} />,
          Timeline: run.startedAt && <Timeline run={run} />,
          "Statistics and dirty rows": nodes.some(({ statistics }) => statistics) && <Statistics run={run} />,
          "Upstream and downstream": <Lineage run={run} />,
        }}
      />
    </Page>
  );
}

function RunFacts({ run }: { run: RunDetail }): ReactNode {
  return (
    <Facts
      across
      of={{
        Cause: run.by ? `${run.cause}, by ${run.by}` : run.cause,
        Scheduled: run.scheduledAt && <Time at={run.scheduledAt} />,
        Started: run.startedAt && <Time at={run.startedAt} />,
        Ended: run.endedAt && <Time at={run.endedAt} />,
        Took: run.startedAt && <Elapsed from={run.startedAt} to={run.endedAt} />,
        "Period's zone": run.timeZone,
        "On ending": WAKES[run.downstream],
        Version: run.version && <code>{run.version.slice(0, 10)}</code>,
        Parameters: Object.keys(run.params).length > 0 && <code>{JSON.stringify(run.params)}</code>,
        Waived: run.waived.join(", "),
        "Only up to": run.until,
        Backfill: run.backfill && <Link href={withQuery("/runs", { backfill: run.backfill })}>Its runs</Link>,
        "Invoked by": run.invoker && <Link href={runPath(run.invoker)}>Another run</Link>,
      }}
    />
  );
}
