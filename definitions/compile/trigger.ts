import { z } from "zod";
import { durationSchema } from "../../rules/manifest/duration.ts";
import { LIMITS } from "../../rules/manifest/limits.ts";
import { grainSchema, joinSchema, unitSchema } from "../../rules/manifest/values.ts";
import type { InputSpec, Reference, TriggerSpec, WindowSpec } from "../../rules/manifest.ts";
import { CalendarHandle } from "../declare/calendar-handle.ts";
import { type Declaration, optionOf } from "../declare/declaration.ts";
import { EventHandle, TaskHandle } from "../declare/handles.ts";
import { Input, Runnable } from "../declare/input.ts";
import { GroupHandle } from "../declare/plan.ts";
import { ScheduleHandle } from "../declare/schedule.ts";
import { compareText, type Report } from "../options/faults.ts";
import { readWhole } from "../options/read-options.ts";
import { oneOrMore } from "../options/values.ts";
import type { Compilation } from "./compilation.ts";

const inputSchema = z
  .custom<Input | Declaration>(
    (value) => value instanceof Input || value instanceof Runnable || value instanceof EventHandle,
    "is not a task, a group or an event. Use what task(), group() or event() returns.",
  )
  .transform((value) => (value instanceof Input ? value : new Input(value)));

const scheduleSchema = z.instanceof(ScheduleHandle, { error: "is not a schedule. Use what schedule() returns." });

export const triggerOptions = z.strictObject({
  on: oneOrMore(scheduleSchema, 1, LIMITS.schedulesInTrigger).optional(),
  after: oneOrMore(inputSchema, 0, LIMITS.inputsInTrigger).optional(),
  join: joinSchema.optional(),
  ifNotReady: z.enum(["wait", "skip"]).optional(),
  waitAtMost: durationSchema.optional(),
  match: z.enum(["period", "latest"]).optional(),
  reuse: z.boolean().optional(),
  cycle: grainSchema.optional(),
});

const reach = { from: z.int(), to: z.int() };
const unitWindow = z.object({ unit: unitSchema, ...reach });
const calendarWindow = z.object({ unit: z.instanceof(CalendarHandle), ...reach });

export interface TriggerOwner {
  declaration: Declaration;
  subject: string;
  name: string;
  plan: string | null;
  tasks: string[];
}

/** `undefined` for a group or a task that has neither `on` nor `after`. */
export function compileTrigger(
  { declaration, subject, name, plan, tasks }: TriggerOwner,
  options: Partial<z.output<typeof triggerOptions>>,
  compilation: Compilation,
): TriggerSpec | undefined {
  const report = compilation.reporter(declaration.site, subject);
  const given = (option: "on" | "after"): boolean => optionOf(declaration.options, option) !== undefined;
  const sound = (!given("on") || !!options.on) && (!given("after") || !!options.after);
  if (!options.on && !options.after?.length) {
    const idle = (["join", "ifNotReady", "waitAtMost", "match", "reuse", "cycle"] as const).filter(
      (key) => options[key],
    );
    if (sound && idle.length > 0) report(`${idle.join(" and ")} would do nothing without on or after.`);
    return undefined;
  }
  compilation.triggerSites.set(name, { site: declaration.site, sound });
  return {
    name,
    plan,
    tasks,
    on: [...new Set(options.on?.map((schedule) => compilation.include(schedule)))].sort(compareText),
    after: distinct((options.after ?? []).map((input) => compileInput(input, compilation, report))),
    join: options.join ?? "all",
    ifNotReady: options.ifNotReady ?? "wait",
    waitAtMostMs: options.waitAtMost ?? null,
    match: options.match ?? "period",
    reuse: options.reuse ?? false,
    cycle: options.cycle ?? null,
  };
}

function distinct(inputs: InputSpec[]): InputSpec[] {
  const keyOf = (input: InputSpec): string =>
    JSON.stringify(input.kind === "tasks" && input.group !== null ? { ...input, tasks: [] } : input);
  return inputs.length < 2 ? inputs : [...new Map(inputs.map((input) => [keyOf(input), input])).values()];
}

function compileInput(input: Input, compilation: Compilation, report: Report): InputSpec {
  const { source, on } = input;
  const window = compileWindow(input, compilation, report);
  if (source instanceof EventHandle) {
    if (on !== "succeeded") report(`the event "${source.name}" has no outcome. Remove .${on}.`);
    return { kind: "event", event: compilation.refer(source), window };
  }
  if (source instanceof GroupHandle) {
    const group = `${compilation.include(source.plan)}/${source.name}`;
    return { kind: "tasks", tasks: tasksOf(source, compilation), group, on, window };
  }
  return { kind: "tasks", tasks: [compilation.refer(source as TaskHandle)], group: null, on, window };
}

function compileWindow({ source, window }: Input, compilation: Compilation, report: Report): WindowSpec | null {
  if (!window) return null;
  const schema: z.ZodType = window.unit instanceof CalendarHandle ? calendarWindow : unitWindow;
  if (!readWhole(schema, window, (message) => report(`in over() of "${source.name}", ${message}`))) return null;
  const unit = window.unit instanceof CalendarHandle ? { calendar: compilation.include(window.unit) } : window.unit;
  // Adding zero turns -0, which `-days` can give, into what JSON would.
  return { unit, from: window.from + 0, to: window.to + 0 };
}

/** The group's tasks by name. Every trigger that waits for the group shares the list. */
export function tasksOf(group: GroupHandle, compilation: Compilation): Reference[] {
  let tasks = compilation.groupTasks.get(group);
  if (!tasks) {
    const handles = new Set([optionOf(group.options, "tasks")].flat());
    tasks = [...handles]
      .filter((task) => task instanceof TaskHandle)
      .filter((task) => task.project === null)
      .map((task) => compilation.refer(task))
      .sort((a, b) => compareText(a.name, b.name));
    compilation.groupTasks.set(group, tasks);
  }
  return tasks;
}
