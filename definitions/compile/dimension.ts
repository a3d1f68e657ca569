import { z } from "zod";
import { type ListMembers, listKind } from "../../builtins/nodes/list/declare.ts";
import { LIMITS } from "../../rules/manifest/limits.ts";
import { descriptionSchema, dimensionNameSchema, memberSchema } from "../../rules/manifest/values.ts";
import type { DimensionSpec } from "../../rules/manifest.ts";
import { DimensionHandle } from "../declare/partition.ts";
import { ScheduleHandle } from "../declare/schedule.ts";
import { OwnTask } from "../declare/task.ts";
import { codeSchema } from "../options/computed.ts";
import { compareText, type Report } from "../options/faults.ts";
import { readOptions } from "../options/read-options.ts";
import type { Compilation } from "./compilation.ts";

const handleSchema = z.instanceof(DimensionHandle, { error: "is not what dimension() returns." });

export const perSchema = z.preprocess(
  (given) => (Array.isArray(given) ? given : [given]),
  z.array(handleSchema).min(1).max(LIMITS.dimensionsInTask, `has over ${LIMITS.dimensionsInTask} dimensions.`),
);

/** The list's task checks `on`, `timeout` and `resourceGroup`. */
const dimensionOptions = z.strictObject({
  description: descriptionSchema.optional(),
  values: z.array(memberSchema).min(1).max(LIMITS.members).optional(),
  list: codeSchema<ListMembers>().optional(),
  on: z.unknown().optional(),
  timeout: z.unknown().optional(),
  resourceGroup: z.unknown().optional(),
});

/** The task that runs a dimension's list. */
export class ListTask extends OwnTask {
  readonly lists: string;

  constructor({ name, site }: DimensionHandle, list: ListMembers, options: z.output<typeof dimensionOptions>) {
    const { on = new ScheduleHandle(`${name}.list`, { every: "hour", catchUp: "latest" }, site) } = options;
    const { timeout = "10m", resourceGroup } = options;
    const description = `Lists the members of the dimension "${name}".`;
    super(`${name}.list`, { on, timeout, resourceGroup, description, overlap: "skip", nodes() {} }, site);
    this.lists = name;
    this.nodes.push({ name: "list", kind: listKind, options: { list }, site });
  }
}

export function compileDimension(handle: DimensionHandle, compilation: Compilation, report: Report): DimensionSpec {
  const { name } = handle;
  const options = readOptions(dimensionOptions, handle.options, report);
  const { description = "", values, list, on, timeout, resourceGroup } = options;
  const nameFault = dimensionNameSchema.safeParse(name).error?.issues[0]?.message;
  if (nameFault) report(`that ${nameFault}`);
  if (/^period(_|$)/.test(name)) report(`SQL uses :${name} for the period. Choose another name.`);
  if (values && list) report("it has both values and list. Keep one.");
  if (list) compilation.include(new ListTask(handle, list, options));
  else if ((on ?? timeout ?? resourceGroup) !== undefined) report("on, timeout and resourceGroup go with a list.");
  return { name, description, values: values ? [...new Set(values)].sort(compareText) : null };
}

/** The field of a task's or an event's spec. It is absent without `per`, so that such a task keeps its version. */
export function compilePer(per: DimensionHandle[] | undefined, compilation: Compilation): { per?: string[] } {
  return per ? { per: [...new Set(per.map((handle) => compilation.include(handle)))].sort(compareText) } : {};
}
