import type { Manifest } from "../../rules/manifest.ts";

export interface Loop {
  /** The task at which the message starts. */
  project: string;
  task: string;
  /** The trigger through which that task waits; `null` if it invokes the next. */
  trigger: string | null;
  message: string;
}

// Triggers and groups are vertices too, so that a group that waits for a group costs the sum of their sizes.
interface Vertex {
  kind: "task" | "trigger" | "group";
  project: string;
  name: string;
  needs: Vertex[];
  /** Where it is on the path being walked. */
  depth: number | undefined;
  next: number;
}

const LINKS_SHOWN = 12;

/** Loops of waiting and invoking among the tasks of these projects, whatever the windows. No two share a task. */
export function findLoops(manifests: Manifest[]): Loop[] {
  const loops: Loop[] = [];
  for (const start of graphOf(manifests)) {
    const path = [start];
    start.depth = 0;
    for (let vertex = path.at(-1); vertex; vertex = path.at(-1)) {
      const need = vertex.needs[vertex.next];
      vertex.next += 1;
      if (!need) {
        vertex.depth = undefined;
        path.pop();
      } else if (need.depth !== undefined) {
        const members = path.splice(need.depth);
        loops.push(describe(members));
        for (const member of members) Object.assign(member, { depth: undefined, needs: [] });
      } else if (need.next === 0) {
        need.depth = path.length;
        path.push(need);
      }
    }
  }
  return loops;
}

function graphOf(manifests: Manifest[]): Iterable<Vertex> {
  const vertices = new Map<string, Vertex>();
  const vertexOf = (kind: Vertex["kind"], project: string, name: string): Vertex => {
    const key = `${kind} ${project} ${name}`;
    const vertex = vertices.get(key) ?? { kind, project, name, needs: [], depth: undefined, next: 0 };
    vertices.set(key, vertex);
    return vertex;
  };
  for (const { project, tasks, triggers } of manifests) {
    for (const task of tasks) {
      const { needs } = vertexOf("task", project, task.name);
      for (const { invokes } of task.nodes) if (invokes) needs.push(vertexOf("task", invokes.project, invokes.name));
    }
    for (const trigger of triggers) {
      const vertex = vertexOf("trigger", project, trigger.name);
      for (const task of trigger.tasks) vertexOf("task", project, task).needs.push(vertex);
      for (const input of trigger.after) {
        if (input.kind === "event") continue;
        const holder = input.group === null ? vertex : vertexOf("group", project, input.group);
        if (holder !== vertex) vertex.needs.push(holder);
        if (holder !== vertex && holder.needs.length > 0) continue;
        for (const task of input.tasks) holder.needs.push(vertexOf("task", task.project, task.name));
      }
    }
  }
  return vertices.values();
}

function describe(members: Vertex[]): Loop {
  const offset = members.findIndex(({ kind }) => kind === "task");
  const ring = [...members.slice(offset), ...members.slice(0, offset + 1)];
  const [first, second] = ring as [Vertex, Vertex];
  const links = ring.flatMap(({ kind, project, name }, index) => {
    if (kind !== "task" || index === 0) return [];
    const verb = ring[index - 1]?.kind === "task" ? "invokes" : "waits for";
    return `${verb} ${project === first.project ? name : `${name} of project ${project}`}`;
  });
  const hidden = links.length - LINKS_SHOWN;
  if (hidden > 1) links.splice(LINKS_SHOWN - 1, hidden, `leads through ${hidden - 1} more tasks to one`);
  const fix =
    links.length === 1 && second.kind === "trigger"
      ? "To wait for its own previous period, use afterPrevious."
      : "Remove one of these links.";
  return {
    project: first.project,
    task: first.name,
    trigger: second.kind === "trigger" ? second.name : null,
    message: `a loop: ${first.name} ${links.join(", which ")}. ${fix}`,
  };
}
