import { withPartition } from "../../rules/partitions/partition.ts";
import "./plans.css";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { PERIOD_STATES } from "../../rules/why/states.ts";
import type { Action } from "../actions/action.ts";
import { Offer } from "../actions/offer.tsx";
import { sendEvents } from "../actions/on-events.ts";
import { release } from "../actions/on-runs.ts";
import { pause, resume } from "../actions/on-tasks.ts";
import { useApi } from "../client/queries.ts";
import type { Plan, Reference } from "../client/types.ts";
import { PeriodInput } from "../design/filters.tsx";
import { Loaded } from "../design/loaded.tsx";
import { Page, Panel } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { ReasonText } from "../design/time.tsx";
import { counted } from "../design/words.ts";
import { GraphView } from "../graph/graph.tsx";
import { windowInWords } from "../graph/standing.ts";
import { fullName, pathOf, useAddress, withQuery } from "../state/address.ts";
import { Conditions } from "./conditions.tsx";
import { type Group, groupId, isHidden, planGraph } from "./plan-graph.ts";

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

function urgency({ state }: Group["tasks"][number]): number {
  return PERIOD_STATES.indexOf(state ?? "no run");
}

/** What would move a group on: resuming its tasks or their period, and sending the events that it waits for. */
function remedies({ project }: Plan, group: Group): Action[] {
  const named = (tasks: Group["tasks"]): string[] => tasks.map(({ name }) => fullName({ project, name }));
  const pausedTasks = named(group.tasks.filter(({ mode }) => mode === "paused"));
  const held = group.tasks.filter(({ state, mode }) => state === "paused" && mode !== "paused");
  const period = held[0]?.period;
  const heldTasks = named(held.filter((task) => task.period === period));
  const subject = `group ${group.name}`;
  return [
    ...(pausedTasks.length > 0 ? [resume({ subject, selection: { tasks: pausedTasks } })] : []),
    ...(period ? [{ ...release({ subject, selection: { tasks: heldTasks, period } }), verb: `Resume ${period}` }] : []),
    ...group.missingEvents.map(({ period, ...event }) => ({
      ...sendEvents([event], period),
      verb: `Send ${withPartition(event.name, event.partition)} ${period}`,
    })),
  ];
}

function GroupPanel({ plan, group }: GroupProps): ReactNode {
  const { name, description, period, waitingFor, hidden } = group;
  // What needs attention must not be among what is left out.
  const tasks = group.tasks.toSorted((a, b) => urgency(a) - urgency(b));
  const actions = remedies(plan, group);
  const others = Math.max(0, tasks.length - TASKS_SHOWN) + hidden;
  return (
    <Panel
      title={name}
      badge={!isHidden(group) && <Status of={group.state} />}
      tools={<span className="key muted">{period}</span>}
    >
      <div className="stack padded">
        {description && <p>{description}</p>}
        <GroupConditions plan={plan} group={group} />
        {waitingFor && (
          <p className="notice" data-tone="wait">
            <ReasonText text={waitingFor} />
          </p>
        )}
        {actions.length > 0 && (
          <div className="row">
            {actions.map((action) => (
              <Offer key={action.verb} actions={[action]} />
            ))}
          </div>
        )}
        <ul>
          {tasks.slice(0, TASKS_SHOWN).map((task) => (
            <li key={task.name} className="row member">
              <Link
                className="name"
                href={pathOf("tasks", { project: plan.project, name: task.name }, { period: task.period })}
              >
                {task.name}
              </Link>
              {task.mode !== "normal" && <small>mode {task.mode}</small>}
              {!task.window && task.period !== period && <small>{task.period}</small>}
              <span className="end">
                <Status of={task.state} />
              </span>
              {task.window && <small>{windowInWords(task)}</small>}
            </li>
          ))}
          {others > 0 && <li className="member muted">and {counted(others, "other task")}</li>}
        </ul>
      </div>
    </Panel>
  );
}
