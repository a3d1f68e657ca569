import type { ReactNode } from "react";
import { Link } from "wouter";
import { Offer } from "../actions/offer.tsx";
import { actionsOnPartitions, periodActions } from "../actions/on-runs.ts";
import { useApi } from "../client/queries.ts";
import type { TaskDetail } from "../client/types.ts";
import { Empty, Loaded, Pager, usePaging } from "../design/loaded.tsx";
import { Panel } from "../design/page.tsx";
import { RunStatus, Status } from "../design/status.tsx";
import { fullName, runPath, usePartition } from "../state/address.ts";
import { Why } from "../why/why.tsx";
import { About } from "./about.tsx";
import { CheckHistory } from "./check-history.tsx";
import { Durations } from "./durations.tsx";
import { PartitionGrid } from "./partition-grid.tsx";
import { PeriodGrid } from "./period-grid.tsx";

const PERIODS_SHOWN = { day: 92, hour: 96, minute: 120 };

interface OverviewProps {
  task: TaskDetail;
  period: string;
}

export function Overview({ task, period }: OverviewProps): ReactNode {
  const name = fullName(task);
  const partition = usePartition();
  const isOfAll = task.per !== undefined && !partition;
  const paging = usePaging([name, partition]);
  const page = { limit: PERIODS_SHOWN[task.grain], cursor: paging.cursor, partition };
  const periods = useApi("GET /v1/tasks/{name}/periods", { params: { name }, query: page }, { keep: true });
  return (
    <div className="split">
      <div className="stack">
        {isOfAll ? <AllPartitions task={task} period={period} /> : <ChosenPeriod task={task} period={period} />}
        <Panel title="Periods" badge={<small>in {task.timeZone}</small>}>
          <Loaded query={periods}>
            {({ items, next }) => (
              <>
                {items.length > 0 ? (
                  <PeriodGrid cells={items} grain={task.grain} chosen={period} />
                ) : (
                  <Empty>It has no periods.</Empty>
                )}
                <Pager paging={paging} next={next} words={["Later", "Earlier"]} />
              </>
            )}
          </Loaded>
        </Panel>
        {!isOfAll && <CheckHistory task={name} />}
        {!isOfAll && <Panel title="Durations">{periods.data && <Durations cells={periods.data.items} />}</Panel>}
      </div>
      <About task={task} />
    </div>
  );
}

export function inputsOf(task: TaskDetail | undefined): string[] {
  return [...new Set(task?.triggers.flatMap(({ after }) => after.map(({ name }) => name)))];
}

function AllPartitions({ task, period }: OverviewProps): ReactNode {
  const isHeld = task.heldPeriods.includes(period);
  const actions = actionsOnPartitions({ project: task.project, task: task.name, period, status: null, isHeld });
  return (
    <>
      <Panel title={`Period ${period}`} tools={<Offer actions={actions} />}>
        <Why task={task} period={period} />
      </Panel>
      <PartitionGrid task={task} period={period} />
    </>
  );
}

function ChosenPeriod({ task, period }: OverviewProps): ReactNode {
  const partition = usePartition();
  const { data } = useApi("GET /v1/runs", { query: { task: [fullName(task)], period, partition, newest: true } });
  // A queue has a run for each occurrence, and a failure comes first.
  const run =
    data?.items.find(({ status }) => status === "failed" || status === "terminated") ?? data?.items[0] ?? null;
  const isHeld = task.heldPeriods.includes(period);
  const actions = periodActions({
    ...{ project: task.project, task: task.name, period, status: run?.status ?? null, id: run?.id },
    ...{ partition, inputs: inputsOf(task), isHeld },
  });
  return (
    <Panel
      title={`Period ${period}`}
      badge={data && (!run && isHeld ? <Status of="paused" /> : <RunStatus run={run} />)}
      tools={
        <>
          {run && <Link href={runPath(run.id)}>Open run #{run.number}</Link>}
          {data && <Offer actions={actions} />}
        </>
      }
    >
      <Why task={task} period={period} partition={partition} />
    </Panel>
  );
}
