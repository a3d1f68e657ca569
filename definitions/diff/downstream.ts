// What lies downstream of a change: one graph over both manifests, walked downstream from whatever differs.
import type { z } from "zod";
import { SCHEMAS } from "../../rules/manifest/schema.ts";
import { isCosmetic } from "../../rules/manifest/values.ts";
import type { Manifest, Reference } from "../../rules/manifest.ts";
import { compareText } from "../options/faults.ts";
import type { Change } from "./change.ts";
import { groupsOf, type NewName } from "./renames.ts";

const VERTICES_DRAWN = 80;
const EDGES_DRAWN = 400;

export interface AffectedGraph {
  vertices: { kind: string; name: string; state: Change["change"] | "downstream" }[];
  /** Indexes into `vertices`, from upstream to downstream. */
  edges: { from: number; to: number }[];
  /** How many affected vertices are not listed. */
  omitted: number;
}

/**
 * Successors, by `KIND NAME`. A group has two vertices, so that edges grow with its size and not with its square:
 * `group` leads to the tasks that it starts, and `end` follows them.
 */
type Successors = Map<string, Set<string>>;

export function downstreamOf(
  before: Manifest,
  after: Manifest,
  newName: NewName,
  changes: Change[],
): { downstream: string[]; graph: AffectedGraph } {
  const successors: Successors = new Map();
  addEdges(successors, before, newName);
  addEdges(successors, after, String);
  const states = new Map<string, Change["change"]>();
  const reached = new Set<string>();
  for (const change of changes) {
    const { kind, name, fields } = change;
    if (change.change === "changed" && fields.every(({ field }) => changesNoRun(kind, field))) continue;
    if (kind === "group") {
      reached.add(`end ${name}`);
      const members = fields
        .filter(({ field }) => field === "tasks")
        .flatMap((field) => [field.before, field.after].flat());
      for (const task of members) reached.add(`task ${task}`);
    }
    const vertex = vertexOf(change);
    if (!vertex) continue;
    reached.add(vertex);
    if (!states.has(vertex))
      states.set(vertex, vertex.startsWith("task ") && kind !== "task" ? "changed" : change.change);
  }
  for (const vertex of reached) for (const next of successors.get(vertex) ?? []) reached.add(next);
  const downstream = after.tasks
    .map(({ name }) => name)
    .filter((name) => reached.has(`task ${name}`) && !states.has(`task ${name}`));
  return { downstream: downstream.sort(compareText), graph: draw(reached, states, successors) };
}

function changesNoRun(kind: Change["kind"], field: string): boolean {
  const { shape }: z.ZodObject = SCHEMAS[kind];
  return [field, `${field}Ms`].some((name) => name in shape && isCosmetic(shape[name]));
}

function vertexOf({ kind, name }: Change): string | undefined {
  if (kind === "node") return `task ${name.split("/")[0]}`;
  if (kind === "trigger") return triggerVertex(name);
  return ["task", "event", "dimension", "schedule", "calendar"].includes(kind) ? `${kind} ${name}` : undefined;
}

function triggerVertex(name: string): string {
  return `${name.includes("/") ? "group" : "task"} ${name}`;
}

function addEdges(successors: Successors, manifest: Manifest, newName: NewName): void {
  const link = (from: string, to: string): void => {
    if (from !== to) successors.set(from, (successors.get(from) ?? new Set<string>()).add(to));
  };
  const task = (name: string): string => `task ${newName(name)}`;
  const isOwn = (reference: Reference): boolean => reference.project === manifest.project;
  for (const { name, calendar } of manifest.schedules)
    if (calendar) link(`calendar ${calendar.name}`, `schedule ${name}`);
  for (const [name, tasks] of groupsOf(manifest))
    for (const member of tasks) link(task(member), `end ${newName(name)}`);
  for (const { name, per = [] } of manifest.events) for (const each of per) link(`dimension ${each}`, `event ${name}`);
  for (const { name, nodes, polls, lists, per = [] } of manifest.tasks) {
    for (const each of per) link(`dimension ${each}`, task(name));
    if (lists) link(task(name), `dimension ${lists}`);
    if (polls !== null) link(task(name), `event ${polls}`);
    for (const { invokes } of nodes) if (invokes && isOwn(invokes)) link(task(invokes.name), task(name));
  }
  for (const trigger of manifest.triggers) {
    const vertex = triggerVertex(newName(trigger.name));
    for (const name of trigger.tasks) link(vertex, task(name));
    for (const name of trigger.on) link(`schedule ${name}`, vertex);
    for (const input of trigger.after) {
      if (typeof input.window?.unit === "object") link(`calendar ${input.window.unit.calendar}`, vertex);
      if (input.kind === "event") {
        if (isOwn(input.event)) link(`event ${input.event.name}`, vertex);
      } else if (input.group !== null) link(`end ${newName(input.group)}`, vertex);
      else for (const { name } of input.tasks.filter(isOwn)) link(task(name), vertex);
    }
  }
}

function draw(reached: Set<string>, states: Map<string, Change["change"]>, successors: Successors): AffectedGraph {
  const isEnd = (vertex: string): boolean => vertex.startsWith("end ");
  const visible = [...reached].filter((vertex) => !isEnd(vertex));
  const drawn = visible.slice(0, VERTICES_DRAWN);
  const indexes = new Map(drawn.map((vertex, index) => [vertex, index]));
  const after = (vertex: string): string[] => [...(successors.get(vertex) ?? [])];
  const edges = drawn.flatMap((vertex, from) => {
    const targets = new Set(after(vertex).flatMap((next) => (isEnd(next) ? after(next) : next)));
    return [...targets].flatMap((target) => indexes.get(target) ?? []).map((to) => ({ from, to }));
  });
  const vertices = drawn.map((vertex) => {
    const [kind = "", name = ""] = vertex.split(" ");
    return { kind, name, state: states.get(vertex) ?? ("downstream" as const) };
  });
  return { vertices, edges: edges.slice(0, EDGES_DRAWN), omitted: visible.length - drawn.length };
}
