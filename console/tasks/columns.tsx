import {
  columnOrderingFeature,
  columnVisibilityFeature,
  createColumnHelper,
  tableFeatures,
} from "@tanstack/react-table";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Task } from "../client/types.ts";
import { NameLink } from "../design/links.tsx";
import { RunStatus, Status } from "../design/status.tsx";
import { Time } from "../design/time.tsx";
import { runPath } from "../state/address.ts";

export const features = tableFeatures({ columnOrderingFeature, columnVisibilityFeature });

export function Setting({ task, name }: { task: Task; name: Task["overridden"][number] }): ReactNode {
  return (
    <span className="row tight">
      {name === "mode" && task.mode !== "normal" ? (
        <Status of={task.mode} />
      ) : (
        <span className={task[name] === null ? "muted" : "clipped"} title={String(task[name] ?? "")}>
          {task[name] ?? "–"}
        </span>
      )}
      {task.overridden.includes(name) && (
        <small title="An operator changed it from what is declared.">(override)</small>
      )}
    </span>
  );
}

export function Tags({ of }: { of: string[] }): ReactNode {
  return (
    <span className="row tight">
      {of.map((tag) => (
        <span key={tag} className="tag">
          {tag}
        </span>
      ))}
    </span>
  );
}

function LastRun({ lastRun }: Task): ReactNode {
  return (
    <span className="last-run">
      <RunStatus run={lastRun} />
      {lastRun && (
        <Link className="key" href={runPath(lastRun.id)}>
          {lastRun.period}
        </Link>
      )}
    </span>
  );
}

const CELLS: Record<string, [heading: string, cell: (task: Task) => ReactNode]> = {
  name: ["Task", ({ project, name }) => <NameLink project={project} name={name} />],
  lastRun: ["Last run", LastRun],
  owner: ["Owner", (task) => <Setting task={task} name="owner" />],
  plans: ["Plans", ({ plans }) => plans.join(", ")],
  frequency: ["Frequency", ({ frequency }) => frequency],
  mode: ["Mode", (task) => <Setting task={task} name="mode" />],
  folder: ["Folder", ({ folder }) => folder],
  tags: ["Tags", ({ tags }) => <Tags of={tags} />],
  priority: ["Priority", (task) => <Setting task={task} name="priority" />],
  project: ["Project", ({ project }) => project],
  resourceGroup: ["Resource group", (task) => <Setting task={task} name="resourceGroup" />],
  pool: ["Pool", ({ pool }) => pool],
  kinds: ["Node kinds", ({ kinds }) => kinds.join(", ")],
  timeZone: ["Zone", ({ timeZone }) => timeZone],
  updatedAt: ["Updated", ({ updatedAt }) => <Time at={updatedAt} />],
  description: ["Description", ({ description }) => description],
};

export const SHOWN_AT_FIRST = Object.keys(CELLS).slice(0, 6);
export const SORTABLE = [
  "name",
  "project",
  "folder",
  "owner",
  "mode",
  "priority",
  "frequency",
  "resourceGroup",
  "updatedAt",
];

const helper = createColumnHelper<typeof features, Task>();

export const columns = helper.columns(
  Object.entries(CELLS).map(([id, [header, cell]]) =>
    helper.display({ id, header, enableHiding: id !== "name", cell: ({ row }) => cell(row.original) }),
  ),
);
