import { withPartition } from "../../rules/partitions/partition.ts";
import "./task.css";
import type { ReactNode } from "react";
import { Offer } from "../actions/offer.tsx";
import { taskActions } from "../actions/on-tasks.ts";
import { AuditLog } from "../audit/audit.tsx";
import { useApi } from "../client/queries.ts";
import type { Reference } from "../client/types.ts";
import { Loaded, Paged } from "../design/loaded.tsx";
import { Page, Tabs } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { RunTable } from "../runs/run-table.tsx";
import { fullName, pathOf, useAddress, usePartition, withQuery } from "../state/address.ts";
import { Tags } from "../tasks/columns.tsx";
import { CodeTab } from "./code.tsx";
import { Dependencies } from "./dependencies.tsx";
import { Overview } from "./overview.tsx";
import { Versions } from "./versions.tsx";

export function TaskPage(reference: Reference): ReactNode {
  const name = fullName(reference);
  const query = useApi("GET /v1/tasks/{name}", { params: { name } });
  const task = query.data;
  const period = useAddress().get("period") ?? task?.currentPeriod;
  const mayRead = task?.runner !== "only";
  const { project } = reference;
  const partition = usePartition();
  const title = withPartition(reference.name, partition);
  const trail: [string, string][] = [
    ["Tasks", "/tasks"],
    [project, withQuery("/tasks", { project })],
  ];
  if (task?.folder) trail.push([task.folder, withQuery("/tasks", { project, folder: task.folder })]);
  if (partition) trail.push([reference.name, pathOf("tasks", reference, { period })]);
  return (
    <Page
      title={title}
      trail={trail}
      about={task?.description}
      badges={
        task && (
          <>
            {task.mode !== "normal" && <Status of={task.mode} />}
            <Tags of={task.tags} />
          </>
        )
      }
      actions={
        task && (
          <Offer
            shown={3}
            actions={taskActions(
              { subject: title, selection: { tasks: [name], partition }, task },
              task.per && task.mode !== "paused" ? null : task.mode,
              period,
            )}
          />
        )
      }
    >
      <Loaded query={query}>
        {(task) => (
          <Tabs
            of={{
              Overview: mayRead && <Overview task={task} period={period ?? task.currentPeriod} />,
              Dependencies: mayRead && <Dependencies task={task} period={period ?? task.currentPeriod} />,
              Runs: (
                <div className="panel">
                  <Paged
                    route="GET /v1/runs"
                    input={{ query: { task: [name], partition, limit: 50 } }}
                    empty="It has not run yet."
                  >
                    {(runs) => <RunTable runs={runs} isOfOneTask />}
                  </Paged>
                </div>
              ),
              Code: mayRead && <CodeTab task={task} />,
              Versions: mayRead && <Versions name={name} />,
              "Operation log": mayRead && <AuditLog query={{ task: name }} />,
            }}
          />
        )}
      </Loaded>
    </Page>
  );
}
