import { z } from "zod";
import { descriptionSchema } from "../../rules/manifest/values.ts";
import type { GroupSpec, PlanSpec, TriggerSpec } from "../../rules/manifest.ts";
import { TaskHandle } from "../declare/handles.ts";
import type { PlanHandle } from "../declare/plan.ts";
import { codeSchema } from "../options/computed.ts";
import type { Report } from "../options/faults.ts";
import { readOptions } from "../options/read-options.ts";
import { oneOrMore } from "../options/values.ts";
import type { Compilation, Named } from "./compilation.ts";
import { compileTrigger, tasksOf, triggerOptions } from "./trigger.ts";

const ownTask = z
  .instanceof(TaskHandle, { error: "is not a task. Use what task() returns." })
  .refine(
    (task) => task.project === null,
    "is another project's. A group can wait for it, with after, but not hold it.",
  );
const planOptions = z.strictObject({ description: descriptionSchema.optional(), groups: codeSchema() });
const groupOptions = triggerOptions.extend({ description: descriptionSchema.optional(), tasks: oneOrMore(ownTask) });

export function compilePlan(
  handle: PlanHandle,
  compilation: Compilation,
  report: Report,
): { spec: PlanSpec; triggers: TriggerSpec[] } {
  const options = readOptions(planOptions, handle.options, report);
  if (compilation.checkBuilt(handle, "groups") && options.groups && handle.members.length === 0) {
    report("it has no groups. Call group(name, { tasks }) in groups().");
  }
  const names = new Map<string, Named>();
  const groups: GroupSpec[] = [];
  const triggers: TriggerSpec[] = [];
  for (const group of handle.members) {
    const name = `${handle.name}/${group.name}`;
    const subject = `group "${name}"`;
    const reportGroup = compilation.reporter(group.site, subject);
    const unique = compilation.claimName(group, names, reportGroup);
    const settings = readOptions(groupOptions, group.options, reportGroup);
    const tasks = tasksOf(group, compilation).map((task) => task.name);
    if (!unique) continue;
    const owner = { declaration: group, subject, name, plan: handle.name, tasks };
    const trigger = compileTrigger(owner, settings, compilation);
    if (tasks.length === 0) continue;
    groups.push({ name: group.name, description: settings.description ?? "", tasks });
    if (trigger) triggers.push(trigger);
  }
  const file = compilation.moduleOf(handle.site);
  return { spec: { name: handle.name, description: options.description ?? "", file, groups }, triggers };
}
