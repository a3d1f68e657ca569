import type { ReactNode } from "react";
import { Offer } from "../actions/offer.tsx";
import { periodActions } from "../actions/on-runs.ts";
import type { Run } from "../client/types.ts";
import { RunLink, TaskLink } from "../design/links.tsx";
import { RunStatus } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { Elapsed, Time } from "../design/time.tsx";

export function RunTable({ runs, isOfOneTask = false }: { runs: Run[]; isOfOneTask?: boolean }): ReactNode {
  return (
    <Table
      rows={runs}
      keyOf={({ id }) => id}
      wide="Reason"
      columns={{
        Status: (run) => <RunStatus run={run} />,
        Task: (!isOfOneTask || runs.some(({ partition }) => partition)) && ((run) => <TaskLink {...run} />),
        Run: (run) => <RunLink run={run} />,
        Cause: ({ cause }) => cause,
        Started: ({ startedAt }) => <Time at={startedAt} />,
        Took: ({ startedAt, endedAt }) => <Elapsed from={startedAt} to={endedAt} />,
        Reason: ({ reason }) => <span className="clamped">{reason}</span>,
        Actions: (run) => <Offer actions={periodActions(run)} shown={0} />,
      }}
    />
  );
}
