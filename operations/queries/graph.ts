import type { Task } from "../../rules/catalog/catalog.ts";
import { periodNamed } from "../../rules/catalog/lookup.ts";
import { plansOf } from "../../rules/catalog/plans.ts";
import { settingsOf } from "../../rules/catalog/settings.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { isTask, readLimit, standingOver } from "../../rules/why/needed-periods.ts";
import { findTask, type Scope } from "../access/scope.ts";
import { inspect } from "../runtime/transact.ts";
import { type Hop, type Side, type Subject, spreadPeriods } from "./graph-periods.ts";
import type { Graph } from "./shapes/tasks.ts";
import { frequencyOfTask } from "./task-facts.ts";
import { standingView } from "./views.ts";

const MAX_VERTICES = 2000;
const MAX_EDGES = 20_000;

type Neighbour = Omit<Hop, "side">;
type Vertex = Graph["vertices"][number];

const idOf = (subject: Subject): string => `${isTask(subject) ? "task" : "event"}:${subject.project}/${subject.name}`;

export async function taskGraph(
  scope: Scope,
  name: string,
  query: Record<Side, number> & { period?: string | undefined; expand?: string[] | undefined },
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

  const sides = new Map<Subject, Side>();
  const hops = new Map<Subject, Hop[]>();

  /** Adds the neighbours on one side, and gives those that are new. */
  const visit = (near: Subject, side: Side): Subject[] => {
    const added: Subject[] = [];
    const own = hops.get(near) ?? [];
    hops.set(near, own);
    for (const { subject, source } of truncated ? [] : neighbours(near, side)) {
      if (!sees(subject)) hidden.add(subject);
      else if (edges.size >= MAX_EDGES || (levels.size >= MAX_VERTICES && !levels.has(subject))) truncated = true;
      else {
        if (!levels.has(subject)) {
          // Only the root has level 0, even where an expansion turns back.
          const step = side === "up" ? -1 : 1;
          levels.set(subject, (levels.get(near) as number) + step || step);
          sides.set(subject, side);
          added.push(subject);
        }
        if (sides.get(subject) === side) own.push({ subject, side, source });
        const on = source?.input.on ?? "invokes";
        const [from, to] = side === "up" ? [idOf(subject), idOf(near)] : [idOf(near), idOf(subject)];
        edges.set(`${from} ${to} ${on}`, { from, to, on });
      }
    }
    return added;
  };

  // Level by level on both sides, so that the limits cut off what is furthest away.
  const fronts: Record<Side, Subject[]> = { up: [root], down: [root] };
  for (let level = 1; level <= Math.max(query.up, query.down); level++) {
    for (const side of (["up", "down"] as const).filter((each) => level <= query[each]))
      fronts[side] = fronts[side].flatMap((near) => visit(near, side));
  }
  for (const expansion of new Set(query.expand)) {
    const side = expansion.startsWith("up:") ? "up" : "down";
    const near = [...levels.keys()].find((subject) => expansion === `${side}:${idOf(subject)}`);
    if (near) visit(near, side);
  }

  const hasMore = (subject: Subject, side: Side): boolean => {
    for (const each of neighbours(subject, side)) if (!levels.has(each.subject) && sees(each.subject)) return true;
    return false;
  };
  const shapes = [...levels].map(([subject, level]) => ({
    subject,
    vertex: {
      ...{ id: idOf(subject), project: subject.project, name: subject.name, level },
      ...{ description: subject.spec.description, moreUp: hasMore(subject, "up"), moreDown: hasMore(subject, "down") },
    },
  }));
  const vertices = await inspect(scope.services, (ledger) => {
    const periods = period && spreadPeriods(ledger, root, period, hops);
    const maxReads = readLimit([...(periods?.values() ?? [])].map(({ size }) => size));
    return shapes.map(({ subject, vertex }) => ({
      ...vertex,
      ...factsOf(ledger, subject),
      ...standingView(standingOver(ledger, subject, periods?.get(subject)?.values() ?? [], maxReads)),
    }));
  });
  return { vertices, edges: [...edges.values()], hidden: hidden.size, truncated };
}

function neighboursIn({ catalog }: Scope): (subject: Subject, side: Side) => Iterable<Neighbour> {
  const invoked = (task: Task): Task[] =>
    task.spec.nodes.flatMap(
      ({ invokes }) => (invokes && catalog.projects.get(invokes.project)?.tasks.get(invokes.name)) ?? [],
    );
  const invokers = new Map<Subject, Task[]>();
  for (const task of catalog.tasks.values()) {
    for (const each of task.removed || task.partition ? [] : invoked(task))
      invokers.set(each, [...(invokers.get(each) ?? []), task]);
  }
  return function* (near, side) {
    if (side === "down") {
      for (const source of near.declaredDependants)
        for (const subject of source.trigger.tasks) yield { subject, source };
      for (const subject of isTask(near) ? invoked(near) : []) yield { subject, source: null };
    } else if (isTask(near)) {
      for (const { base } of near.triggers)
        for (const source of base.sources) yield { subject: source.task ?? source.event, source };
      for (const subject of invokers.get(near) ?? []) yield { subject, source: null };
    }
  };
}

function factsOf(ledger: Ledger, subject: Subject): Pick<Vertex, "kind" | "owner" | "mode" | "plans" | "frequency"> {
  if (!isTask(subject))
    return { kind: "event", owner: null, mode: null, plans: [], frequency: subject.spec.cycle ?? "none" };
  const { owner, mode } = settingsOf(ledger, subject);
  return {
    ...{ kind: "task", owner, mode },
    plans: plansOf(ledger.catalog, subject),
    frequency: frequencyOfTask(ledger.catalog, subject),
  };
}
