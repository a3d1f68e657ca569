import { LIMITS } from "../../rules/manifest/limits.ts";
import type { EventSpec, InputSpec, ScheduleSpec, TriggerSpec, WindowSpec } from "../../rules/manifest.ts";

/** What a manifest declares, by name. */
export interface Declared {
  project: string;
  calendars: Map<string, unknown>;
  schedules: Map<string, ScheduleSpec>;
  events: Map<string, EventSpec>;
  tasks: Map<string, unknown>;
  /** Lists of tasks already looked up: many triggers may share one. */
  checkedLists: Set<unknown>;
}

export function* triggerFaults(trigger: TriggerSpec, declared: Declared): Iterable<string> {
  const { on, after } = trigger;
  const timed = on.length > 0;
  const waits = after.length > 0;
  if (!timed && !waits) yield "it has neither on nor after.";
  if (trigger.ifNotReady === "skip" && !(timed && waits)) yield 'ifNotReady: "skip" needs both on and after.';
  if (trigger.waitAtMostMs !== null && !timed) yield "waitAtMost counts from the scheduled time, so it needs on.";
  if (trigger.reuse && trigger.match !== "latest") yield 'reuse needs match: "latest".';
  if (trigger.match === "latest" && !waits) yield 'match: "latest" needs after.';
  if (trigger.join === "any" && !waits) yield 'join: "any" needs after.';
  if (trigger.cycle !== null && timed) yield "cycle cannot go with on, whose schedule gives the periods.";

  for (const name of on) if (!declared.schedules.has(name)) yield `the schedule "${name}" is not declared.`;
  const zones = new Set(on.flatMap((name) => declared.schedules.get(name)?.timeZone ?? []));
  if (zones.size > 1) yield `its schedules must share one zone, but are in ${[...zones].join(" and ")}.`;
  for (const task of trigger.tasks) if (!declared.tasks.has(task)) yield `the task "${task}" is not declared.`;
  for (const input of after) yield* inputFaults(input, trigger, declared);
}

function* inputFaults(input: InputSpec, trigger: TriggerSpec, declared: Declared): Iterable<string> {
  if (input.window) {
    if (trigger.match === "latest") yield 'over() cannot go with match: "latest", which does not compare periods.';
    yield* windowFaults(input.window, declared);
  }
  if (input.kind === "tasks") {
    if (declared.checkedLists.has(input.tasks)) return;
    declared.checkedLists.add(input.tasks);
    for (const { project, name } of input.tasks) {
      if (project === declared.project && !declared.tasks.has(name)) yield `the task "${name}" is not declared.`;
    }
    return;
  }
  const { project, name } = input.event;
  if (project !== declared.project) return;
  const event = declared.events.get(name);
  if (!event) yield `the event "${name}" is not declared.`;
  if (event?.cycle !== null) return;
  const queue = `the event "${name}" has no cycle, so it is a queue`;
  if (trigger.after.length > 1) yield `${queue} and must be the only input. Give it a cycle, or a trigger of its own.`;
  const conflicts = Object.entries({
    on: trigger.on.length > 0,
    "over()": input.window !== null,
    'match: "latest"': trigger.match === "latest",
    cycle: trigger.cycle !== null && trigger.cycle !== "minute",
  });
  for (const [option, present] of conflicts) {
    if (present) yield `${queue} and cannot go with ${option}. Give the event a cycle, or remove ${option}.`;
  }
}

function* windowFaults({ unit, from, to }: WindowSpec, declared: Declared): Iterable<string> {
  if (from > to) yield `over() starts at ${from}, after its end at ${to}. Swap them.`;
  if (typeof unit !== "string" && !declared.calendars.has(unit.calendar)) {
    yield `the calendar "${unit.calendar}" is not declared.`;
  }
  const measure = typeof unit === "string" ? unit : "day";
  const limit = LIMITS.windowReach[measure];
  if (Math.max(Math.abs(from), Math.abs(to)) > limit) yield `over() reaches past the limit of ${limit} ${measure}s.`;
}
