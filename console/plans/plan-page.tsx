import "./plans.css";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Action } from "../actions/action.ts";
import { Offer } from "../actions/offer.tsx";
import { pause, resume } from "../actions/on-tasks.ts";
import { useApi } from "../client/queries.ts";
import type { Plan, Reference } from "../client/types.ts";
import { PeriodInput } from "../design/filters.tsx";
import { Loaded } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { counted } from "../design/words.ts";
import { GraphView } from "../graph/graph.tsx";
import { fullName, pathOf, useAddress, withQuery } from "../state/address.ts";
import { Conditions } from "./conditions.tsx";
import { type Group, groupId, groupStatus, planGraph } from "./plan-graph.ts";

const TASKS_SHOWN = 30;

export function planActions({ project, name, tasks, paused }: Omit<Plan, "groups">): Action[] {
  const target = { subject: `plan ${name}`, selection: { filter: { project, plan: [name] } } };
  return [...(paused < tasks ? [pause(target)] : []), ...(paused > 0 ? [resume(target)] : [])];
}

export function PlanPage(reference: Reference): ReactNode {
  const period = useAddress().get("period");
  const [chosen, choose] = useState<string>();
  const query = useApi(
    "GET /v1/plans/{name}",
    { params: { name: fullName(reference) }, query: { period } },
    { keep: true },
  );
  return (
    <Page
      title={reference.name}
      trail={[["Plans", "/plans"]]}
      about={query.data?.description}
      actions={
        <>
          <PeriodInput value={period ?? ""} />
          <Link className="button" href={withQuery("/tasks", { project: reference.project, plan: reference.name })}>
            Its tasks
          </Link>
          {query.data && <Offer actions={planActions(query.data)} shown={2} />}
        </>
      }
    >
      <Loaded query={query}>
        {(plan) => (
          <>
            <GraphView
              label="Groups"
              tools={<h2>Groups</h2>}
              {...planGraph(plan)}
              chosen={chosen}
              onChoose={choose}
              details={(id) => {
                const group = plan.groups.find((each) => groupId(plan, each) === id);
                return group ? <GroupConditions plan={plan} group={group} /> : "An input from outside the plan.";
              }}
            />
            <div className="groups">
              {plan.groups.map((group) => (
                <div key={group.name} className={groupId(plan, group) === chosen ? "chosen" : undefined}>
                  <GroupPanel plan={plan} group={group} />
                </div>
              ))}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

interface GroupProps {
  plan: Plan;
  group: Group;
}

function GroupConditions({ plan, group: { trigger } }: GroupProps): ReactNode {
  if (!trigger) return <p className="muted">It starts nothing, and only names tasks that others wait for.</p>;
  return <Conditions project={plan.project} trigger={{ ...trigger, plan: null }} />;
}

function GroupPanel({ plan, group }: GroupProps): ReactNode {
  const { name, description, period, waitingFor, hidden } = group;
  // What needs attention must not be among what is left out.
  const tasks = group.tasks.toSorted((a, b) => Number(a.status === "succeeded") - Number(b.status === "succeeded"));
  const others = Math.max(0, tasks.length - TASKS_SHOWN) + hidden;
  return (
    <Panel title={name} badge={<Status of={groupStatus(group)} />} tools={<span className="key muted">{period}</span>}>
      <div className="stack padded">
        {description && <p>{description}</p>}
        <GroupConditions plan={plan} group={group} />
        {waitingFor && (
          <p className="notice" data-tone="wait">
            {waitingFor}
          </p>
        )}
        <ul>
          {tasks.slice(0, TASKS_SHOWN).map((task) => (
            <li key={task.name} className="row member">
              <Link className="name" href={pathOf("tasks", { project: plan.project, name: task.name }, { period })}>
                {task.name}
              </Link>
              {task.mode !== "normal" && <small>mode {task.mode}</small>}
              <span className="end">
                <Status of={task.status} />
              </span>
            </li>
          ))}
          {others > 0 && <li className="member muted">and {counted(others, "other task")}</li>}
        </ul>
      </div>
    </Panel>
  );
}
