import { ArrowLeft, ArrowRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { Offer } from "../actions/offer.tsx";
import { sendEvents } from "../actions/on-events.ts";
import { periodActions } from "../actions/on-runs.ts";
import { taskActions } from "../actions/on-tasks.ts";
import { useApi } from "../client/queries.ts";
import type { TaskDetail, Vertex } from "../client/types.ts";
import { PeriodInput } from "../design/filters.tsx";
import { NameLink } from "../design/links.tsx";
import { Loaded } from "../design/loaded.tsx";
import { Facts } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { counted } from "../design/words.ts";
import { GraphView } from "../graph/graph.tsx";
import { standingNote, windowInWords } from "../graph/standing.ts";
import { fullName, pathOf, runPath, useAddress } from "../state/address.ts";

const LEVELS = [0, 1, 2, 3, 5, 10, 100];

export function Dependencies({ task, period }: { task: TaskDetail; period: string }): ReactNode {
  const { search, get, set } = useAddress();
  const [chosen, choose] = useState(`task:${fullName(task)}`);
  const levels = { up: Number(get("up") ?? 1), down: Number(get("down") ?? 1) };
  const expand = search.getAll("expand");
  const query = useApi(
    "GET /v1/tasks/{name}/graph",
    { params: { name: fullName(task) }, query: { period, ...levels, expand } },
    { keep: true },
  );
  const depth = (side: "up" | "down", label: string): ReactNode => (
    <label className="row tight">
      <small>{label}</small>
      <select value={levels[side]} onChange={({ target }) => set({ [side]: target.value, expand: null })}>
        {[...new Set([...LEVELS, levels[side]])].map((level) => (
          <option key={level}>{level}</option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      {query.error && !query.data && (
        <div className="row">
          <PeriodInput value={period} />
          {depth("up", "Levels up")}
          {depth("down", "Levels down")}
        </div>
      )}
      <Loaded query={query}>
        {({ vertices, edges, hidden, truncated }) => {
          const byId = new Map(vertices.map((vertex) => [vertex.id, vertex]));
          const vertex = byId.get(chosen) ?? (vertices[0] as Vertex);
          return (
            <GraphView
              isTall
              label="Dependency graph"
              cards={vertices.map((each) => ({
                ...{
                  id: each.id,
                  title: each.name,
                  status: each.state ?? undefined,
                  moreUp: each.moreUp,
                  moreDown: each.moreDown,
                },
                note: [standingNote(each), each.mode && each.mode !== "normal" && `mode ${each.mode}`]
                  .filter(Boolean)
                  .join(", "),
                icon: each.kind === "event" ? "event" : undefined,
                foreign: each.project === task.project ? undefined : each.project,
              }))}
              arrows={edges.map(({ from, to, on }) => ({ from, to, label: on === "succeeded" ? undefined : on }))}
              chosen={vertex.id}
              onChoose={choose}
              details={(id) => byId.has(id) && <VertexFacts vertex={byId.get(id) as Vertex} />}
              tools={
                <>
                  <PeriodInput value={period} />
                  {depth("up", "Levels up")}
                  {depth("down", "Levels down")}
                </>
              }
              aside={
                <>
                  <Chosen vertex={vertex} expand={(side) => set({ expand: [...expand, `${side}:${vertex.id}`] })} />
                  {hidden > 0 && <small>{counted(hidden, "neighbour")} that this token may not see.</small>}
                  {truncated && <small>The graph is too large to show whole. What is furthest away is left out.</small>}
                </>
              }
            />
          );
        }}
      </Loaded>
    </>
  );
}

function VertexFacts({ vertex }: { vertex: Vertex }): ReactNode {
  const { kind, name, description, project, period, owner, mode, plans, frequency } = vertex;
  return (
    <Facts
      of={{
        ...{ [kind === "task" ? "Task" : "Event"]: name, About: description, Project: project, Period: period },
        Window: windowInWords(vertex),
        ...{ Owner: owner, Mode: mode, Plans: plans.join(", "), Frequency: frequency },
      }}
    />
  );
}

function Chosen({ vertex, expand }: { vertex: Vertex; expand(side: "up" | "down"): void }): ReactNode {
  const { kind, project, name, period, status, runId, mode, moreUp, moreDown } = vertex;
  const isTask = kind === "task";
  const onPeriod =
    isTask && period
      ? periodActions({ project, task: name, period, status, id: runId, isHeld: vertex.state === "paused" })
      : [];
  const onTask = taskActions({ subject: name, selection: { tasks: [fullName(vertex)] } }, mode, period ?? undefined);
  const actions = isTask
    ? [...onPeriod, ...onTask.filter((action) => !onPeriod.some((each) => each.name === action.name))]
    : [sendEvents([{ project, name, ...(vertex.frequency === "none" && { cycle: null }) }], period ?? undefined)];
  return (
    <>
      <div className="row">
        <NameLink kind={isTask ? "tasks" : "events"} project={project} name={name} period={period} />
        {vertex.state && <Status of={vertex.state} />}
      </div>
      <VertexFacts vertex={vertex} />
      <div className="row">
        <Offer actions={actions} />
        {runId && <Link href={runPath(runId)}>Open the run</Link>}
        {isTask && vertex.level !== 0 && (
          <Link href={pathOf("tasks", vertex, { period, tab: "dependencies" })}>Centre on it</Link>
        )}
      </div>
      <div className="row">
        {isTask && moreUp && (
          <button type="button" onClick={() => expand("up")}>
            <ArrowLeft /> Expand upstream
          </button>
        )}
        {isTask && moreDown && (
          <button type="button" onClick={() => expand("down")}>
            Expand downstream <ArrowRight />
          </button>
        )}
        {!isTask && moreDown && <Link href={pathOf("events", vertex)}>See all that wait for it</Link>}
      </div>
    </>
  );
}
