// A worker's part for tests that have an API but no Temporal.
import { executeNode } from "../../activities/nodes/execute.ts";
import { memoryServices } from "../../activities/nodes/memory-services.ts";
import { compile } from "../../definitions/compile/compile.ts";
import { beginNode, endNode } from "../../operations/engine/attempts.ts";
import { openCallback } from "../../operations/engine/callbacks.ts";
import { outputsOf } from "../../store/node-data.ts";

/** Deploys the declarations. The function that it gives makes one call of a node, and gives the next step. */
export async function workerFor(api, declarations) {
  const project = "shop";
  await api.deploy(project, declarations);
  const { tasks } = compile(declarations, { config: { project } });
  const services = { ...api.services, publicUrl: "http://tidegate.invalid" };
  const logs: string[] = [];
  const work = async (runId: string, node: string, fate?: "is lost") => {
    const { version } = await api.get(`/v1/runs/${runId}`);
    const handed = await beginNode(services, { project, runId, version, node }, () => ({
      digest: null,
      hasNode: true,
    }));
    if (handed.kind !== "go" || fate) return handed.step;
    const { held } = handed;
    const { predecessors } = held.job;
    const outputs = await outputsOf(
      services.store.sql,
      predecessors.map((each) => ({ runId: each.outputIn, node: each.node })),
    );
    const results = new Map(predecessors.map((each) => [each.node, { ...each, ...outputs.get(each.node) }]));
    const outcome = await executeNode(
      tasks.get(held.job.task),
      { ...held.job, results, occurrences: [] },
      {
        ...memoryServices({ log: (_level, message) => logs.push(message) }),
        openCallback: () => openCallback(services, held),
      },
    );
    return endNode(services, held, outcome);
  };
  return Object.assign(work, { logs });
}
