import { posix } from "node:path";
import { z } from "zod";
import { functionKind } from "../../builtins/nodes/function/declare.ts";
import { LIMITS } from "../../rules/manifest/limits.ts";
import { readersOf, storedValues } from "../../rules/manifest/option.ts";
import { OWN_OPTIONS, TASK_OPTIONS } from "../../rules/manifest/task-options.ts";
import { NOTICE_KINDS, type NoticeKind, type TaskSpec, type TriggerSpec } from "../../rules/manifest.ts";
import { optionOf } from "../declare/declaration.ts";
import type { DeclaredTask, NodeDeclaration } from "../declare/declared.ts";
import { Edge } from "../declare/node.ts";
import type { OwnTask } from "../declare/task.ts";
import { codeSchema } from "../options/computed.ts";
import { compareText, type Report } from "../options/faults.ts";
import { isolateSchema } from "../options/isolate.ts";
import { readOptions } from "../options/read-options.ts";
import { jsonSchemaOfZod } from "../options/values.ts";
import { type Compilation, subjectOf } from "./compilation.ts";
import { compilePer, ListTask, perSchema } from "./dimension.ts";
import { compileNodes, ONE_TRY } from "./nodes.ts";
import { PollTask, pollDefaults } from "./poll.ts";
import { type Defaults, taskDefaults } from "./task-defaults.ts";
import { compileTrigger, triggerOptions } from "./trigger.ts";

const taskOptions = z.strictObject({
  run: codeSchema().optional(),
  nodes: codeSchema().optional(),
  ...readersOf(OWN_OPTIONS),
  ...triggerOptions.shape,
  ...taskDefaults.shape,
  params: jsonSchemaOfZod.refine((schema) => schema.type === "object", "must be a z.object().").optional(),
  per: perSchema.optional(),
  idempotent: z.boolean().optional(),
  isolate: isolateSchema.optional(),
  quick: z.boolean().optional(),
});
type Options = Partial<z.output<typeof taskOptions>>;

export function compileTask(
  handle: OwnTask,
  projectDefaults: Defaults,
  compilation: Compilation,
  report: Report,
): { task: DeclaredTask; trigger: TriggerSpec | undefined } {
  const { name, site } = handle;
  const subject = subjectOf(handle);
  const polls = handle instanceof PollTask ? handle.polls : null;
  const lists = handle instanceof ListTask && { lists: handle.lists };
  const defaults = polls === null && !lists ? projectDefaults : pollDefaults(projectDefaults);
  const options = readOptions(taskOptions, handle.options, report);
  const reporter = (node: NodeDeclaration): Report =>
    node.site === site ? report : compilation.reporter(node.site, `${subject}, node "${node.name}"`);
  const partitioned = compilePer(options.per, compilation);
  const declarations = nodesOf(handle, options, compilation, report);
  const nodes = compileNodes(
    declarations,
    { retry: options.retry ?? defaults.retry ?? ONE_TRY, reporter, dimensions: partitioned.per ?? [] },
    compilation,
  );
  const file = compilation.moduleOf(site);
  const spec: TaskSpec = {
    name,
    file,
    folder: file.startsWith("definitions/") ? posix.dirname(file).slice("definitions/".length) : "",
    ...storedValues(TASK_OPTIONS, options, defaults),
    params: options.params ?? null,
    notify: compileNotify(options.notify ?? defaults.notify ?? [], compilation),
    polls,
    ...lists,
    ...partitioned,
    nodes: [...nodes.values()].map((node) => node.spec),
  };
  const params = optionOf(handle.options, "params") as z.ZodType | undefined;
  return {
    task: { spec, params, nodes, mapStack: site.locator.mapStack },
    trigger: compileTrigger({ declaration: handle, subject, name, plan: null, tasks: [name] }, options, compilation),
  };
}

function nodesOf(handle: OwnTask, options: Options, compilation: Compilation, report: Report): NodeDeclaration[] {
  const { run, nodes, idempotent, isolate, quick } = options;
  if (run && nodes) report("it has both run and nodes. Keep one.");
  if (run)
    return [{ name: "run", kind: functionKind, options: { run, idempotent, isolate, quick }, site: handle.site }];
  if (!nodes) {
    const given = ["run", "nodes"].some((key) => optionOf(handle.options, key) !== undefined);
    if (!given && handle.options !== undefined) report("it has nothing to do. Give it run or nodes.");
    return [];
  }
  if (idempotent !== undefined || quick !== undefined) report("with nodes, idempotent and quick go on each node.");
  if (isolate !== undefined) report("with nodes, isolate goes on each node.");
  if (compilation.checkBuilt(handle, "nodes") && handle.nodes.length === 0) {
    report("it has no nodes. Call node(name, { run }) in nodes().");
  }
  checkReturned(handle, report);
  if (handle.nodes.length <= LIMITS.nodesInTask) return handle.nodes;
  report(
    `its ${handle.nodes.length} nodes are over the limit of ${LIMITS.nodesInTask}. Split the task, or use a loop node.`,
  );
  return [];
}

/** Outputs go by node name, so a handle returned under another key would give them a false type. */
function checkReturned({ built }: OwnTask, report: Report): void {
  const returned = optionOf(built, "returned");
  if (typeof returned !== "object" || returned === null || Array.isArray(returned)) return;
  for (const [key, edge] of Object.entries(returned)) {
    if (edge instanceof Edge && edge.from.name !== key) {
      report(`nodes() returns the node "${edge.from.name}" as "${key}". Return it under its own name.`);
    }
  }
}

function compileNotify(rules: NonNullable<Defaults["notify"]>, compilation: Compilation): TaskSpec["notify"] {
  const kinds = new Map<string, NoticeKind[]>();
  for (const { channel, on } of rules) {
    const name = compilation.include(channel);
    kinds.set(name, [...(kinds.get(name) ?? []), ...on]);
  }
  return [...kinds]
    .map(([channel, on]) => ({ channel, on: NOTICE_KINDS.filter((kind) => on.includes(kind)) }))
    .sort((a, b) => compareText(a.channel, b.channel));
}
