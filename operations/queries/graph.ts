import type { Event, Task } from "../../rules/catalog.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { periodNamed } from "../../rules/lookup.ts";
import { expiryOf, settingsOf } from "../../rules/settings.ts";
import type { Period } from "../../rules/time/period.ts";
import { periodsInSpan } from "../../rules/windows.ts";
import { findTask, type Scope } from "../access/scope.ts";
import { inspect } from "../transact.ts";
import type { Graph } from "./shapes/tasks.ts";
import { frequencyOfTask, plansOf } from "./task-facts.ts";

const MOST_VERTICES = 2000;
const MOST_EDGES = 20_000;

type Subject = Task | Event;
type Side = "up" | "down";
type Neighbour = { subject: Subject; on: Graph["edges"][number]["on"] };
type Vertex = Graph["vertices"][number];

const isTask = (subject: Subject): subject is Task => "triggers" in subject;
const idOf = (subject: Subject): string => `${isTask(subject) ? "task" : "event"}:${subject.project}/${subject.name}`;

export async function taskGraph(
  scope: Scope,
  name: string,
  query: Record<Side, number> & { period?: string | undefined },
): Promise<Graph> {
  const root = findTask(scope, name);
  const period = query.period === undefined ? undefined : periodNamed(root, query.period);
  const neighbours = neighboursIn(scope);
  const sees = (subject: Subject): boolean =>
    isTask(subject) ? scope.caller.may(subject) : scope.caller.seesEvent(subject);
  const levels = new Map<Subject, number>([[root, 0]]);
  const edges = new Map<string, Graph["edges"][number]>();
  const hidden = new Set<Subject>();
  let truncated = false;

  // Level by level on both sides, so that the limits cut off what is furthest away.
  const fronts: Record<Side, Subject[]> = { up: [root], down: [root] };
  for (let level = 1; level <= Math.max(query.up, query.down); level++) {
    for (const side of (["up", "down"] as const).filter((each) => level <= query[each])) {
      for (const near of fronts[side].splice(0)) {
        for (const { subject, on } of truncated ? [] : neighbours(near, side)) {
          if (!sees(subject)) hidden.add(subject);
          else if (edges.size >= MOST_EDGES || (levels.size >= MOST_VERTICES && !levels.has(subject))) truncated = true;
          else {
            if (!levels.has(subject)) {
              levels.set(subject, side === "up" ? -level : level);
              fronts[side].push(subject);
            }
            const [from, to] = side === "up" ? [idOf(subject), idOf(near)] : [idOf(near), idOf(subject)];
            edges.set(`${from} ${to} ${on}`, { from, to, on });
          }
        }
      }
    }
  }

  const hasMore = (subject: Subject, side: Side): boolean => {
    for (const each of neighbours(subject, side)) if (!levels.has(each.subject) && sees(each.subject)) return true;
    return false;
  };
  const shapes = [...levels].map(([subject, level]) => ({
    subject,
    own: period && periodFor(subject, period, root),
    vertex: {
      ...{ id: idOf(subject), project: subject.project, name: subject.name, level },
      ...{ description: subject.spec.description, moreUp: hasMore(subject, "up"), moreDown: hasMore(subject, "down") },
    },
  }));
  const vertices = await inspect(scope.services, (ledger) =>
    shapes.map(({ subject, own, vertex }) => ({
      ...vertex,
      period: own?.key ?? null,
      ...stateOf(ledger, subject, own),
    })),
  );
  return { vertices, edges: [...edges.values()], hidden: hidden.size, truncated };
}

function neighboursIn({ catalog }: Scope): (subject: Subject, side: Side) => Iterable<Neighbour> {
  const invoked = (task: Task): Task[] =>
    task.spec.nodes.flatMap(
      ({ invokes }) => (invokes && catalog.projects.get(invokes.project)?.tasks.get(invokes.name)) ?? [],
    );
  const invokers = new Map<Subject, Task[]>();
  for (const task of catalog.tasks.values()) {
    for (const each of task.removed ? [] : invoked(task)) invokers.set(each, [...(invokers.get(each) ?? []), task]);
  }
  return function* (near, side) {
    if (side === "down") {
      for (const { trigger, input } of near.dependants)
        for (const subject of trigger.tasks) yield { subject, on: input.on };
      for (const subject of isTask(near) ? invoked(near) : []) yield { subject, on: "invokes" };
    } else if (isTask(near)) {
      for (const { sources } of near.triggers)
        for (const { task, event, input } of sources) yield { subject: task ?? event, on: input.on };
      for (const subject of invokers.get(near) ?? []) yield { subject, on: "invokes" };
    }
  };
}

/** Its own period that goes with the root's: the one that holds it, or the last one within it. */
function periodFor(subject: Subject, period: Period, root: Task): Period | undefined {
  return subject === root ? period : periodsInSpan(subject.timeline, period, root.cadence.timeZone).at(-1);
}

function stateOf(
  ledger: Ledger,
  subject: Subject,
  period: Period | undefined,
): Pick<Vertex, "kind" | "owner" | "mode" | "plans" | "frequency" | "status" | "runId"> {
  if (!isTask(subject)) {
    const occurrence = period && ledger.occurrences.by.period.find(subject.id, period.key);
    const live = occurrence?.revokedAt === null && expiryOf(ledger, subject, occurrence) > ledger.now;
    const frequency = subject.spec.cycle ?? "none";
    return {
      kind: "event",
      owner: null,
      mode: null,
      plans: [],
      frequency,
      status: live ? "succeeded" : null,
      runId: null,
    };
  }
  const { owner, mode } = settingsOf(ledger, subject);
  const run = period && ledger.stateOf(subject.id, period.key);
  return {
    ...{ kind: "task", owner, mode, status: run?.status ?? null, runId: run ? runId(run) : null },
    plans: plansOf(ledger.catalog, subject),
    frequency: frequencyOfTask(ledger.catalog, subject),
  };
}
