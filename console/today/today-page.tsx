import "./today.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Offer } from "../actions/offer.tsx";
import { periodActions, retry } from "../actions/on-runs.ts";
import { STATUSES } from "../client/choices.ts";
import { useApi } from "../client/queries.ts";
import type { Dashboard } from "../client/types.ts";
import { ProjectFilter } from "../design/filters.tsx";
import { NameLink, RunLink } from "../design/links.tsx";
import { Empty, Loaded } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { RunStatus, Status, StatusIcon, toneOf } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { Time } from "../design/time.tsx";
import { counted, figure } from "../design/words.ts";
import { pathOf, useAddress, withQuery } from "../state/address.ts";

/** The API lists this many of each kind. */
const LISTED = 100;

export function TodayPage(): ReactNode {
  const project = useAddress().get("project");
  const query = useApi("GET /v1/dashboard", { query: { project } }, { keep: true });
  return (
    <Page title="Today" about={query.data && <Scope {...query.data} />} actions={<ProjectFilter />}>
      <Loaded query={query}>
        {(today) => (
          <>
            <nav className="tiles" aria-label="Runs by status">
              {STATUSES.map((status) => (
                <Link
                  key={status}
                  href={withQuery("/runs", { status, project })}
                  data-tone={today.runs[status] > 0 ? toneOf(status) : "quiet"}
                >
                  <strong>{figure(today.runs[status])}</strong>
                  <span>
                    <StatusIcon of={status} /> {status}
                  </span>
                </Link>
              ))}
            </nav>
            <div className="stack today">
              <Failed {...today} /> <Late {...today} /> <Waiting {...today} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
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

function Count({ of }: { of: unknown[] }): ReactNode {
  return <span className="tag">{of.length >= LISTED ? `the latest ${of.length}` : of.length}</span>;
}

function Failed({ failed }: Dashboard): ReactNode {
  const all = retry({ subject: counted(failed.length, "run"), selection: { runs: failed.map(({ id }) => id) } });
  return (
    <Panel
      title="Failed"
      badge={<Count of={failed} />}
      tools={failed.length > 1 && <Offer actions={[{ ...all, verb: "Retry all" }]} />}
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
            Task: ({ project, task, period }) => <NameLink project={project} name={task} period={period} />,
            Period: (run) => <RunLink run={run} />,
            Reason: ({ reason }) => <span className="clamped">{reason}</span>,
            Ended: ({ endedAt }) => <Time at={endedAt} />,
            Actions: (run) => <Offer actions={periodActions(run)} />,
          }}
        />
      )}
    </Panel>
  );
}

function Late({ late }: Dashboard): ReactNode {
  return (
    <Panel title="Late" badge={<Count of={late} />}>
      {late.length === 0 ? (
        <Empty>No deadline is missed or at risk.</Empty>
      ) : (
        <Table
          rows={late}
          keyOf={({ project, task, period }) => `${project}/${task} ${period}`}
          wide="State"
          columns={{
            Status: ({ missed }) => <Status of={missed ? "late" : "at risk"} />,
            Task: ({ project, task, period }) => <NameLink project={project} name={task} period={period} />,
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

function Waiting({ waiting, unfired }: Dashboard): ReactNode {
  const rows = [...waiting.map((run) => ({ ...run, run })), ...unfired.map((each) => ({ ...each, run: null }))];
  return (
    <Panel title="Waiting" badge={<Count of={rows} />}>
      {rows.length === 0 ? (
        <Empty>Nothing is waiting.</Empty>
      ) : (
        <Table
          rows={rows}
          keyOf={({ project, task, period, run }) => run?.id ?? `${project}/${task} ${period}`}
          wide="For what"
          columns={{
            Status: ({ run }) => <RunStatus run={run} />,
            Task: ({ project, task, period }) => <NameLink project={project} name={task} period={period} />,
            Period: ({ run, period }) => (run ? <RunLink run={run} /> : <span className="key">{period}</span>),
            "For what": ({ task, period, waitingFor }) => (
              <span className="clamped">{waitingFor.replace(`${task} ${period} `, "")}</span>
            ),
            Actions: (row) => <WhyLink {...row} />,
          }}
        />
      )}
    </Panel>
  );
}

function WhyLink({ project, task, period }: { project: string; task: string; period: string }): ReactNode {
  return (
    <Link className="button" href={pathOf("tasks", { project, name: task }, { period })}>
      Why?
    </Link>
  );
}
