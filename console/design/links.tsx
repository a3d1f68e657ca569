import type { ReactNode } from "react";
import { Link } from "wouter";
import { useProjects } from "../client/projects.ts";
import type { Reference, Run } from "../client/types.ts";
import { pathOf, runPath } from "../state/address.ts";

interface NameLinkProps extends Reference {
  kind?: "tasks" | "events" | "plans";
  period?: string | null | undefined;
}

/** The project is named only where there are several. */
export function NameLink({ kind = "tasks", project, name, period }: NameLinkProps): ReactNode {
  const areSeveral = useProjects().length > 1;
  return (
    <Link className="name" title={name} href={pathOf(kind, { project, name }, { period })}>
      {areSeveral && <span className="project">{project}/</span>}
      {name}
    </Link>
  );
}

export function RunLink({ run }: { run: Pick<Run, "id" | "period" | "number"> }): ReactNode {
  return (
    <Link className="key" href={runPath(run.id)}>
      {run.period} #{run.number}
    </Link>
  );
}
