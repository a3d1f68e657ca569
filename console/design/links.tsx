import type { ReactNode } from "react";
import { Link } from "wouter";
import { withPartition } from "../../rules/partitions/partition.ts";
import { useProjects } from "../client/projects.ts";
import type { Partition, Reference, Run } from "../client/types.ts";
import { pathOf, runPath } from "../state/address.ts";

interface NameLinkProps extends Reference {
  kind?: "tasks" | "events" | "plans";
  period?: string | null | undefined;
  partition?: Partition | undefined;
}

/** The project is named only where there are several. */
export function NameLink({ kind = "tasks", project, name, period, partition }: NameLinkProps): ReactNode {
  const areSeveral = useProjects().length > 1;
  const label = withPartition(name, partition);
  return (
    <Link className="name" title={label} href={pathOf(kind, { project, name }, { period, partition })}>
      {areSeveral && <span className="project">{project}/</span>}
      {label}
    </Link>
  );
}

/** For a run, a backfill or anything else that names its task. */
export function TaskLink(row: Pick<Run, "project" | "task" | "partition"> & { period?: string }): ReactNode {
  return <NameLink project={row.project} name={row.task} partition={row.partition} period={row.period} />;
}

export function RunLink({ run }: { run: Pick<Run, "id" | "period" | "number"> }): ReactNode {
  return (
    <Link className="key" href={runPath(run.id)}>
      {run.period} #{run.number}
    </Link>
  );
}
