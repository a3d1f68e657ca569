import { withPartition } from "../../rules/partitions/partition.ts";
import "./today.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Offer } from "../actions/offer.tsx";
import { periodActions, retry } from "../actions/on-runs.ts";
import { STATUSES } from "../client/choices.ts";
import { useApi } from "../client/queries.ts";
import type { Dashboard, Run } from "../client/types.ts";
import { ProjectFilter } from "../design/filters.tsx";
import { RunLink, TaskLink } from "../design/links.tsx";
import { Empty, Loaded } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { RunStatus, Status, StatusIcon, toneOf } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { ReasonText, Time } from "../design/time.tsx";
import { counted, figure } from "../design/words.ts";
import { pathOf, useAddress, type Values, withQuery } from "../state/address.ts";
import { Channels } from "./channels.tsx";

const MAX_LISTED = 1000;
/** A channel can fail or come back without any run changing. */
const REFRESH_MS = 30_000;

export function TodayPage(): ReactNode {
  const { get } = useAddress();
  const project = get("project");
  const limit = get("more") ? MAX_LISTED : undefined;
  const query = useApi("GET /v1/dashboard", { query: { project, limit } }, { keep: true, everyMs: REFRESH_MS });
  return (
    <Page
      title="Today"
      about={query.data && <Scope {...query.data} />}
      actions={
        <>
          {get("only") && (
            <Link className="button plain" href={withQuery("/", { project })}>
              Show everything
            </Link>
          )}
          <ProjectFilter />
        </>
      }
    >
      <Loaded query={query}>
        {(today) => (
          <>
            <nav className="tiles" aria-label="Runs by status">
              {STATUSES.map((status) => (
                <Link
                  key={status}
                  href={withQuery("/runs", { status, project, ...countedBy(status, today.since) })}
                  data-tone={today.runs[status] > 0 ? toneOf(status) : "quiet"}
                >
                  <strong>{figure(today.runs[status])}</strong>
                  <span>
                    <StatusIcon of={status} /> {status}
                  </span>
                </Link>
              ))}
              {today.totals.unfired > 0 && (
                <Link href={withQuery("/", { project, only: "unfired" })} data-tone="wait">
                  <strong>{figure(today.totals.unfired)}</strong>
                  <span>
                    <StatusIcon of={null} /> no run yet
                  </span>
                </Link>
              )}
              {today.totals.stale > 0 && (
                <Link
                  href={withQuery("/runs", { project, status: "succeeded", stale: "true", newest: "true" })}
                  data-tone="wait"
                >
                  <strong>{figure(today.totals.stale)}</strong>
                  <span>
                    <StatusIcon of="stale" /> stale
                  </span>
                </Link>
              )}
            </nav>
            <div className="stack today">
              {get("only") === "unfired" ? (
                <Waiting {...today} waiting={[]} totals={{ ...today.totals, waiting: 0 }} />
              ) : (
                <>
                  <Channels {...today} /> <Failed {...today} /> <Late {...today} /> <Warnings {...today} />
                  <Waiting {...today} />
                </>
              )}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** The filters under which Runs lists exactly what a tile counts. */
function countedBy(status: Run["status"], since: string): Values {
  if (status === "failed" || status === "terminated") return { endedFrom: since, newest: true };
  return status === "succeeded" || status === "skipped" ? { endedFrom: since } : {};
}

function Scope({ since, tasks }: Dashboard): ReactNode {
  return (
    <>
      Since <Time at={since} /> · {counted(tasks.total, "task")}
      {tasks.paused > 0 && (
        <>
          {" · "}
          <Link href="/tasks?mode=paused">{figure(tasks.paused)} paused</Link>
        </>
      )}
      {tasks.dryRun > 0 && (
        <>
          {" · "}
          <Link href="/tasks?mode=dry-run">{figure(tasks.dryRun)} in dry-run mode</Link>
        </>
      )}
    </>
  );
}

function Count({ listed, total, hasMore }: { listed: number; total: number; hasMore?: boolean }): ReactNode {
  const { get, set } = useAddress();
  if (listed >= total && !hasMore) return <span className="tag">{figure(total)}</span>;
  return (
    <>
      <span className="tag">
        {figure(listed)} of {hasMore && "over "}
        {figure(total)}
      </span>
      {!get("more") && (
        <button type="button" className="plain" onClick={() => set({ more: true })}>
          Show more
        </button>
      )}
    </>
  );
}

function Failed({ failed, totals }: Dashboard): ReactNode {
  const project = useAddress().get("project");
  const all = retry({ subject: counted(failed.length, "run"), selection: { runs: failed.map(({ id }) => id) } });
  return (
    <Panel
      title="Failed"
      badge={<Count listed={failed.length} total={totals.failed} />}
      tools={
        <>
          <Link href={withQuery("/runs", { status: ["failed", "terminated"], newest: true, project })}>
            Older ones too
          </Link>
          {failed.length > 1 && (
            <Offer actions={[{ ...all, verb: failed.length < totals.failed ? "Retry those listed" : "Retry all" }]} />
          )}
        </>
      }
    >
      {failed.length === 0 ? (
        <Empty>No failure needs attention.</Empty>
      ) : (
        <Table
          rows={failed}
          keyOf={({ id }) => id}
          wide="Reason"
          columns={{
            Status: (run) => <RunStatus run={run} />,
            Task: (row) => <TaskLink {...row} />,
            Period: (run) => <RunLink run={run} />,
            Reason: ({ reason }) => <span className="clamped">{reason && <ReasonText text={reason} />}</span>,
            Ended: ({ endedAt }) => <Time at={endedAt} />,
            Actions: (run) => <Offer actions={periodActions(run)} />,
          }}
        />
      )}
    </Panel>
  );
}

function Late({ late, totals }: Dashboard): ReactNode {
  return (
    <Panel title="Late" badge={<Count listed={late.length} total={totals.late} hasMore={totals.moreLate} />}>
      {late.length === 0 ? (
        <Empty>No deadline is missed or at risk.</Empty>
      ) : (
        <Table
          rows={late}
          keyOf={({ project, task, partition, period }) => `${project}/${withPartition(task, partition)} ${period}`}
          wide="State"
          columns={{
            Status: ({ missed }) => <Status of={missed ? "late" : "at risk"} />,
            Task: (row) => <TaskLink {...row} />,
            Period: ({ run, period }) => (run ? <RunLink run={run} /> : <span className="key">{period}</span>),
            State: ({ run }) => <RunStatus run={run} />,
            Deadline: ({ deadlineAt }) => <Time at={deadlineAt} />,
            Actions: (row) => <WhyLink {...row} />,
          }}
        />
      )}
    </Panel>
  );
}

function Warnings({ warned, totals }: Dashboard): ReactNode {
  if (warned.length === 0) return null;
  return (
    <Panel title="Warnings" badge={<Count listed={warned.length} total={totals.warned} />}>
      <Table
        rows={warned}
        keyOf={({ id }) => id}
        wide="Found"
        columns={{
          Status: () => <Status of="warned" />,
          Task: (row) => <TaskLink {...row} />,
          Period: (run) => <RunLink run={run} />,
          Found: ({ warnings }) =>
            warnings.map(({ node, summary }) => (
              <div key={node} className="clamped">
                {node}: {summary}
              </div>
            )),
        }}
      />
    </Panel>
  );
}

function Waiting({ waiting, unfired, totals }: Dashboard): ReactNode {
  const rows = [...waiting.map((run) => ({ ...run, run })), ...unfired.map((each) => ({ ...each, run: null }))];
  rows.sort((a, b) => a.period.localeCompare(b.period));
  return (
    <Panel title="Waiting" badge={<Count listed={rows.length} total={totals.waiting + totals.unfired} />}>
      {rows.length === 0 ? (
        <Empty>Nothing is waiting.</Empty>
      ) : (
        <Table
          rows={rows}
          keyOf={({ project, task, partition, period, run }) =>
            run?.id ?? `${project}/${withPartition(task, partition)} ${period}`
          }
          wide="For what"
          columns={{
            Status: ({ run }) => <RunStatus run={run} />,
            Task: (row) => <TaskLink {...row} />,
            Period: ({ run, period }) => (run ? <RunLink run={run} /> : <span className="key">{period}</span>),
            "For what": ({ task, partition, period, waitingFor }) => (
              <span className="clamped">
                <ReasonText text={waitingFor.replace(`${withPartition(task, partition)} ${period} `, "")} />
              </span>
            ),
            Actions: (row) => <WhyLink {...row} />,
          }}
        />
      )}
    </Panel>
  );
}

function WhyLink({
  project,
  task,
  partition,
  period,
}: Pick<Run, "project" | "task" | "partition" | "period">): ReactNode {
  return (
    <Link className="button" href={pathOf("tasks", { project, name: task }, { period, partition })}>
      Why?
    </Link>
  );
}
