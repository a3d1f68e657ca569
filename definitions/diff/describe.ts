// A manifest as a flat list of declarations. Each keeps all its fields, but for those that another one holds too.
import type { InputSpec, Manifest, Reference, ScheduleSpec } from "../../rules/manifest.ts";
import type { Kind } from "./kinds.ts";
import type { NewName } from "./renames.ts";

export interface Described {
  kind: Kind;
  /** As in the new manifest. A node's is `task/node`. */
  name: string;
  /** As in its own manifest. */
  declaredAs: string;
  project: string;
  /** The names of tasks and groups in them are as in the new manifest. */
  fields: Record<string, unknown>;
}

/** By kind and name. */
export function describeManifest(manifest: Manifest, newName: NewName): Map<string, Described> {
  const {
    format: _format,
    calendars,
    schedules,
    events,
    channels,
    plans,
    tasks,
    triggers,
    code = [],
    dimensions = [],
    environment,
    ...settings
  } = manifest;
  const { project } = manifest;
  const all = new Map<string, Described>();
  const add = (kind: Kind, name: string, fields: Described["fields"], declaredAs = name): void => {
    all.set(`${kind} ${name}`, { kind, name, declaredAs, project, fields });
  };
  const renamed = (task: Reference): Reference =>
    task.project === project ? { project, name: newName(task.name) } : task;
  const renamedInput = (input: InputSpec): InputSpec => {
    if (input.kind === "event") return input;
    // The group itself shows which tasks it holds.
    if (input.group !== null) return { ...input, group: newName(input.group), tasks: [] };
    return { ...input, tasks: input.tasks.map(renamed) };
  };

  const values = Object.entries(environment?.values ?? {}).map(([key, value]) => [`environment.${key}`, value]);
  add("project", "settings", {
    ...settings,
    ...(environment && { environment: environment.name, ...Object.fromEntries(values) }),
  });
  for (const { name, ...fields } of calendars) add("calendar", name, fields);
  for (const schedule of schedules) add("schedule", schedule.name, scheduleFields(schedule));
  for (const { name, ...fields } of events) add("event", name, fields);
  for (const { name, ...fields } of dimensions) add("dimension", name, fields);
  for (const { name, ...fields } of channels) add("channel", name, fields);
  for (const { name: plan, groups, ...fields } of plans) {
    add("plan", plan, fields);
    for (const { name, ...group } of groups) {
      const full = `${plan}/${name}`;
      add("group", newName(full), { ...group, tasks: group.tasks.map(newName) }, full);
    }
  }
  for (const { name, ...fields } of code) add("code", name, fields);
  // `folder` is a part of `file`.
  for (const { name: task, folder: _folder, nodes, ...fields } of tasks) {
    add("task", newName(task), fields, task);
    for (const { name, ...node } of nodes) {
      add("node", `${newName(task)}/${name}`, { ...node, invokes: node.invokes && renamed(node.invokes) });
    }
  }
  // A trigger's name says which task or group it starts.
  for (const { name, plan: _plan, tasks: _tasks, ...trigger } of triggers) {
    add("trigger", newName(name), { ...trigger, after: trigger.after.map(renamedInput) });
  }
  return all;
}

/** The fields that make up one sentence go together, as `when`. The calendar itself shows its dates. */
function scheduleFields(schedule: ScheduleSpec): Described["fields"] {
  const { name: _name, recurrence, timeZone, for: period, calendar, roll, effective, ...rest } = schedule;
  const when = { recurrence, timeZone, for: period, calendar: calendar && { name: calendar.name }, roll, effective };
  return { when, ...rest };
}
