import "./partition-grid.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { partitionInWords } from "../../rules/partitions/partition.ts";
import { useApi } from "../client/queries.ts";
import type { Grid, TaskDetail } from "../client/types.ts";
import { FlagFilter, TextFilter } from "../design/filters.tsx";
import { Empty, Loaded, Pager, usePaging } from "../design/loaded.tsx";
import { Panel } from "../design/page.tsx";
import { Status, StatusIcon, toneOf } from "../design/status.tsx";
import { figure } from "../design/words.ts";
import { fullName, pathOf, useAddress } from "../state/address.ts";

const ROWS = 50;

/** Members against the periods up to the chosen one. */
export function PartitionGrid({ task, period }: { task: TaskDetail; period: string }): ReactNode {
  const { get } = useAddress();
  const filter = { q: get("member"), unfinished: get("unfinished") === "true" || undefined, through: period };
  const paging = usePaging(filter);
  const query = useApi(
    "GET /v1/tasks/{name}/grid",
    { params: { name: fullName(task) }, query: { ...filter, limit: ROWS, cursor: paging.cursor } },
    { keep: true },
  );
  return (
    <Panel
      title="Partitions"
      badge={query.data && <span className="tag">{figure(query.data.total)}</span>}
      tools={
        <>
          <TextFilter name="member" label="Find a member" className="short" />
          <FlagFilter name="unfinished" label="Not all succeeded" />
        </>
      }
    >
      <Loaded query={query}>
        {(grid) => (
          <>
            {grid.items.length > 0 ? (
              <Cells task={task} grid={grid} />
            ) : (
              <Empty>
                No partition is to be shown. <Link href="/dimensions">See the dimensions</Link>.
              </Empty>
            )}
            <Pager paging={paging} next={grid.next} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Cells({ task, grid: { periods, items } }: { task: TaskDetail; grid: Grid }): ReactNode {
  return (
    <div className="scroller">
      <table className="partitions">
        <thead>
          <tr>
            <th scope="col">{task.per?.join(", ")}</th>
            {periods.map((key) => (
              <th key={key} scope="col" title={key}>
                {task.grain === "day" ? key.slice("yyyy-".length) : key.slice("yyyy-MM-ddT".length)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map(({ partition, paused, cells }) => (
            <tr key={JSON.stringify(partition)}>
              <th scope="row">
                <Link href={pathOf("tasks", task, { partition })}>{Object.values(partition).join(", ")}</Link>{" "}
                {paused && <Status of="paused" />}
              </th>
              {periods.map((period, index) => {
                const state = cells[index]?.state;
                const words = `${partitionInWords(partition)}, ${period}, ${state}`;
                return (
                  <td key={period}>
                    {state && (
                      <Link
                        href={pathOf("tasks", task, { partition, period })}
                        data-tone={toneOf(state)}
                        aria-label={words}
                        title={words}
                      >
                        <StatusIcon of={state} />
                      </Link>
                    )}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
