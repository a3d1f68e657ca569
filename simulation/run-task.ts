// A task's real nodes in a project's own tests, by handle.

import { payloadFor } from "../activities/nodes/context.ts";
import { functionKind } from "../builtins/nodes/function/declare.ts";
import { compile } from "../definitions/compile/compile.ts";
import type { NodeContext } from "../definitions/declare/context.ts";
import type { DeclaredTask } from "../definitions/declare/declared.ts";
import type { EventHandle, TaskHandle } from "../definitions/declare/handles.ts";
import { didYouMean } from "../definitions/options/suggest.ts";
import type { JsonObject, Reference } from "../rules/manifest.ts";
import type { PartitionValues } from "../rules/partitions/partition.ts";
import { Refusal } from "../rules/refusal.ts";
import type { LocalWaits, LogLine } from "./local-runner.ts";
import { type LocalRun, runInProcess } from "./run-in-process.ts";
import { type Declarations, listOf, type SimulationOptions } from "./simulation.ts";

type Replacement = (context: NodeContext) => unknown;

/** What `runTask` takes: the period, and stand-ins for whatever the task would read or call. */
export interface RunTaskOptions<Params = JsonObject, Payloads = unknown[], Upstream = unknown[]> extends LocalWaits {
  period: string;
  /** For a task with `per`: a member of each dimension. */
  partition?: PartitionValues;
  params?: Params;
  /** What `event()` gives. Without a period, they are for the run's. */
  events?: {
    [At in keyof Payloads]: {
      event: EventHandle<unknown, Payloads[At]>;
      period?: string;
      partition?: PartitionValues;
      payload?: NoInfer<Payloads[At]>;
    };
  };
  /** What `upstream()` gives, as runs that succeeded. */
  upstream?: {
    [At in keyof Upstream]: {
      task: TaskHandle<Upstream[At], never>;
      period?: string;
      partition?: PartitionValues;
      outputs: NoInfer<Partial<Upstream[At]>>;
    };
  };
  /** Functions to run in place of nodes of any kind, by node name. An invoked task's is named `task/node`. */
  replace?: Record<string, Replacement>;
  /** For a check with `nearRecent`, named as in `replace`: its values in earlier periods, newest first. */
  recentValues?: Record<string, number[]>;
  /** Runs this node and its ancestors only. */
  until?: string;
  /** As `run --aside`: neither it nor a task that it invokes sends an event. */
  aside?: boolean;
  /** The rest of the project, if the task's plan decides its zone or the length of its periods. */
  declarations?: Declarations;
  config?: SimulationOptions["config"];
  signal?: AbortSignal;
}

/** How a run made by `runTask` ended, with its outputs, what it sent, and its log. */
export type TaskResult<Outputs = JsonObject> = LocalRun<Outputs> & { logs: LogLine[] };

/** Runs a task's nodes, and those of the tasks that it invokes, in this process. A failed run is a result. */
export async function runTask<Outputs, Params, Payloads extends unknown[] = [], Upstream extends unknown[] = []>(
  task: TaskHandle<Outputs, Params>,
  options: RunTaskOptions<NoInfer<Params>, Payloads, Upstream>,
): Promise<TaskResult<Outputs>> {
  const { events = [], upstream = [], replace = {}, declarations = [], config, ...rest } = options as RunTaskOptions;
  const compiled = compile([task, listOf(declarations)], { config });
  const referenceTo = ({ project, name }: { project: string | null; name: string }): Reference => ({
    project: project ?? compiled.manifest.project,
    name,
  });
  for (const [name, run] of Object.entries(replace)) replaceNode(compiled.tasks, task.name, name, run);
  // A test is about the code, even of a task that is deployed as a dry run.
  for (const spec of compiled.manifest.tasks) spec.mode = "normal";

  const logs: LogLine[] = [];
  const result = await runInProcess(compiled, {
    ...rest,
    task: task.name,
    events: await Promise.all(
      events.map(async ({ event, period, partition, payload }) => ({
        event: referenceTo(event),
        period,
        partition,
        payload: await payloadFor(event, payload),
      })),
    ),
    upstream: upstream.map((each) => ({ ...each, task: referenceTo(each.task), outputs: each.outputs as JsonObject })),
    log: (line) => logs.push(line),
  });
  return { ...(result as LocalRun<Outputs>), logs };
}

function replaceNode(tasks: Map<string, DeclaredTask>, ownTask: string, path: string, run: Replacement): void {
  const [task = "", name = ""] = path.includes("/") ? path.split("/") : [ownTask, path];
  const nodes = tasks.get(task)?.nodes;
  const node = nodes?.get(name);
  if (!node) {
    const hint = didYouMean(name, nodes?.keys() ?? []);
    throw new Refusal("not-found", `Task "${task}" has no node "${name}" to replace.${hint}`);
  }
  nodes?.set(name, { ...node, kind: functionKind, settings: { run } });
}
