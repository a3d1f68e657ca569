import { LIMITS } from "../../rules/manifest/limits.ts";
import type { Manifest, NodeSpec, ScheduleSpec, TaskSpec } from "../../rules/manifest.ts";
import { cronFault } from "../../rules/time/cron.ts";
import { didYouMean } from "../options/suggest.ts";
import { invokeFaults, partitionCountFaults, perFaults } from "./check-partitions.ts";
import { triggerFaults } from "./check-trigger.ts";
import { findLoops } from "./loops.ts";

export interface ManifestFault {
  kind: "project" | "calendar" | "schedule" | "event" | "dimension" | "channel" | "task" | "plan" | "trigger";
  name: string;
  /** Complete: it names what it is about. */
  message: string;
}

const MAX_DAYS_IN_MONTH = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** How a message names a trigger: as its group, or its task. */
export function triggerSubject(name: string): string {
  return `${name.includes("/") ? "group" : "task"} "${name}"`;
}

/** Everything that a manifest of the right shape can have wrong within itself. Other projects are not looked at. */
export function checkManifest(manifest: Manifest): ManifestFault[] {
  const faults: ManifestFault[] = [];
  const add = (kind: ManifestFault["kind"], name: string, messages: Iterable<string>): void => {
    const subject = kind === "trigger" ? triggerSubject(name) : `${kind} "${name}"`;
    for (const message of messages) faults.push({ kind, name, message: `${subject}: ${message}` });
  };
  const indexed = <Spec extends { name: string }>(kind: ManifestFault["kind"], specs: Spec[]): Map<string, Spec> => {
    const byName = new Map<string, Spec>();
    for (const spec of specs) {
      if (byName.has(spec.name)) add(kind, spec.name, ["the name is declared twice. Rename one of them."]);
      byName.set(spec.name, spec);
    }
    return byName;
  };
  if (manifest.tasks.length > LIMITS.tasks) {
    add("project", manifest.project, [`it is over the limit of ${LIMITS.tasks} tasks. Split it into projects.`]);
    return faults;
  }
  const declared = {
    project: manifest.project,
    calendars: indexed("calendar", manifest.calendars),
    schedules: indexed("schedule", manifest.schedules),
    events: indexed("event", manifest.events),
    channels: indexed("channel", manifest.channels),
    tasks: indexed("task", manifest.tasks),
    checkedLists: new Set<unknown>(),
  };
  indexed("dimension", manifest.dimensions ?? []);
  indexed("plan", manifest.plans);
  indexed("trigger", manifest.triggers);

  for (const schedule of manifest.schedules) add("schedule", schedule.name, scheduleFaults(schedule));
  for (const event of manifest.events) add("event", event.name, perFaults(event, manifest));
  add("project", manifest.project, partitionCountFaults(manifest));
  for (const plan of manifest.plans) {
    const missing = plan.groups.flatMap(({ tasks }) => tasks).filter((task) => !declared.tasks.has(task));
    add(
      "plan",
      plan.name,
      missing.map((task) => `the task "${task}" is not declared.`),
    );
  }
  const startedBy = new Map<string, string>();
  for (const trigger of manifest.triggers) {
    add("trigger", trigger.name, triggerFaults(trigger, declared));
    for (const task of trigger.plan === null ? [] : trigger.tasks) {
      const other = startedBy.get(task) ?? trigger.name;
      startedBy.set(task, other);
      if (other === trigger.name) continue;
      add("trigger", trigger.name, [
        `the task "${task}" is already started by the group "${other}". Keep it in one; others can wait for it with after.`,
      ]);
    }
  }
  const triggered = new Set(manifest.triggers.flatMap(({ tasks }) => tasks));
  const renamed = new Map<string, string>();
  for (const task of manifest.tasks) {
    add("task", task.name, taskFaults(task, manifest.pools, declared));
    add("task", task.name, nodeFaults(task, declared));
    add("task", task.name, perFaults(task, manifest));
    add("task", task.name, invokeFaults(task, manifest.project, declared.tasks));
    const required = triggered.has(task.name) ? task.params?.required : undefined;
    if (Array.isArray(required) && required.length > 0) {
      add("task", task.name, [`its trigger gives no parameters. Give a default to params: ${required.join(", ")}.`]);
    }
    if (task.renamedFrom === null) continue;
    const other = renamed.get(task.renamedFrom);
    if (other) add("task", task.name, [`"${other}" is also renamed from "${task.renamedFrom}". Only one can be.`]);
    renamed.set(task.renamedFrom, task.name);
  }
  for (const { task, trigger, message } of findLoops([manifest])) {
    faults.push(trigger === null ? { kind: "task", name: task, message } : { kind: "trigger", name: trigger, message });
  }
  return faults;
}

function* scheduleFaults({ recurrence, effective, roll }: ScheduleSpec): Iterable<string> {
  if (effective.from !== null && effective.through !== null && effective.from > effective.through) {
    yield `effective.from ${effective.from} is after effective.through ${effective.through}.`;
  }
  if ("between" in recurrence && recurrence.between[0] > recurrence.between[1]) {
    yield "between cannot cross midnight. Declare two schedules, and give both to on.";
  }
  if (roll !== "skip" && ["minute", "hour", "hours"].includes(recurrence.every)) {
    yield "roll moves whole days, so it cannot go with a schedule of minutes or hours.";
  }
  if (recurrence.every === "cron") {
    const fault = cronFault(recurrence.cron);
    if (fault) yield `cron "${recurrence.cron}" ${fault}.`;
  }
  if (recurrence.every === "year") {
    const longest = Math.max(...recurrence.months.map((month) => MAX_DAYS_IN_MONTH[month - 1] ?? 0));
    if (recurrence.on.every((day) => day !== "last" && day > longest)) {
      yield 'none of its months has such a day, so it would never fire. Use on: "last".';
    }
  }
}

interface Names {
  project: string;
  tasks: Map<string, unknown>;
  events: Map<string, unknown>;
  channels: Map<string, unknown>;
}

function* taskFaults(task: TaskSpec, pools: Manifest["pools"], declared: Names): Iterable<string> {
  if (task.pool !== null && !Object.hasOwn(pools, task.pool)) {
    const hint = didYouMean(task.pool, Object.keys(pools)) || " Add it to config({ pools }).";
    yield `the pool "${task.pool}" is not declared.${hint}`;
  }
  if (task.renamedFrom !== null && declared.tasks.has(task.renamedFrom)) {
    yield `it is renamed from "${task.renamedFrom}", which is still declared. Remove that task, or renamedFrom.`;
  }
  if (task.polls !== null && !declared.events.has(task.polls)) yield `the event "${task.polls}" is not declared.`;
  for (const { channel } of task.notify) {
    if (!declared.channels.has(channel)) yield `the channel "${channel}" is not declared.`;
  }
}

function* nodeFaults(task: TaskSpec, declared: Names): Iterable<string> {
  const earlier = new Map<string, NodeSpec>();
  for (const node of task.nodes) {
    const { name, after, invokes } = node;
    if (earlier.has(name)) yield `the node "${name}" is declared twice.`;
    for (const edge of after) {
      if (!earlier.has(edge.node)) yield `the node "${name}" waits for "${edge.node}", which does not come before it.`;
    }
    if (invokes?.project === declared.project && !declared.tasks.has(invokes.name)) {
      yield `the node "${name}" invokes "${invokes.name}", which is not declared.`;
    }
    yield* finallyFaults(node, earlier);
    earlier.set(name, node);
  }
}

function* finallyFaults(node: NodeSpec, earlier: Map<string, NodeSpec>): Iterable<string> {
  const subject = `the node "${node.name}"`;
  if (!node.finally) {
    for (const edge of node.after.filter((each) => earlier.get(each.node)?.finally))
      yield `${subject} waits for "${edge.node}", which has finally and so runs last. Give finally to both, or to neither.`;
    return;
  }
  if (node.join === "any") yield `${subject} has finally, so it waits for every other node. Remove its join.`;
  for (const edge of node.after.filter(({ on, when }) => on === "failed" || when !== null))
    yield `${subject} has finally, so it runs however "${edge.node}" ends. Use ${edge.node}.always, and test its input.`;
}
