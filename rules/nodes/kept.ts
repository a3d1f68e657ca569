// Which results a retry takes from an earlier run.
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";
import type { TaskSpec } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { graphOf, nodeNamed } from "./graph.ts";

/** The nodes whose results a retry keeps: those that succeeded, unless they clean up or follow one that runs again. */
export function keptNodes(ledger: Ledger, spec: TaskSpec, run: Run, from: "failed" | { node: string }): string[] {
  const id = runId(run);
  const asked = new Set(from === "failed" ? [] : [nodeNamed(spec, from.node).name]);
  const inherited = new Set(run.details.keep?.nodes);
  const again = new Set<string>();
  const kept: string[] = [];
  for (const { name, after, finally: cleansUp } of spec.nodes) {
    if (after.some((edge) => asked.has(edge.node))) asked.add(name);
    const { status, wait } = ledger.nodes.by.name.find(name, id) ?? {};
    const ended = status === "succeeded" || status === "skipped";
    if (!ended || cleansUp || asked.has(name) || after.some((edge) => again.has(edge.node))) again.add(name);
    if (cleansUp || asked.has(name)) continue;
    // The run may have ended before it came to a node that it was to keep. That node's work is still done.
    if (inherited.has(name) && status !== "failed" && status !== "terminated") kept.push(name);
    // An approval holds for one run, so it asks again. What succeeded after it is not done twice for that.
    else if (status === "succeeded" && !again.has(name) && !wait?.question) kept.push(name);
  }
  if (from === "failed") refuseIfTornDown(ledger, spec, run, new Set(kept), again);
  return kept;
}

/**
 * Only the operator knows whether a `finally` node removed what a kept node made, such as a cluster. To go on without it
 * could give a wrong result, and to run that node again could do its work twice.
 */
function refuseIfTornDown(ledger: Ledger, spec: TaskSpec, run: Run, kept: Set<string>, again: Set<string>): void {
  const records = graphOf(spec).finallyNodes.map(({ name }) => ledger.nodes.by.name.find(name, runId(run)));
  const cleanUp = records.find((record) => record && record.status !== "skipped");
  if (!cleanUp) return;
  /** For each node that is kept or follows one that is, the first such node. */
  const firstKept = new Map<string, string>();
  for (const { name, after } of spec.nodes.filter((node) => !node.finally)) {
    const setUp = after.map((edge) => firstKept.get(edge.node)).find((each) => each !== undefined);
    if (kept.has(name)) firstKept.set(name, setUp ?? name);
    else if (setUp !== undefined) firstKept.set(name, setUp);
    if (setUp === undefined || kept.has(name) || !again.has(name)) continue;
    throw new Refusal(
      "conflict",
      `Node "${cleanUp.name}" has cleaned up after run ${runId(run)}, so what "${setUp}" made for "${name}" may be gone.`,
      {
        field: "from",
        fix: `Retry it from the node that sets up, as in --from-node ${setUp}. If nothing is missing, use --from-node ${name}.`,
      },
    );
  }
}

/**
 * The run whose part-done work on a node this retry may go on with. There is none if that work may be out of date or
 * gone: an input was replaced, a node before it has run again, or the run has cleaned up.
 */
export function resumedRun(ledger: Ledger, run: Run, spec: TaskSpec, node: string): string | undefined {
  const { resumes } = run.details;
  if (resumes === undefined) return undefined;
  const recordIn = (id: string, name: string): NodeRun | undefined => ledger.nodes.by.name.find(name, id);
  const earlier = ledger.run(resumes);
  const status = recordIn(resumes, node)?.status;
  const before = nodeNamed(spec, node).after.map((edge) => recordIn(runId(run), edge.node));
  const cleanUps = graphOf(spec).finallyNodes.map(({ name }) => recordIn(resumes, name));
  if (!earlier || earlier.stale || run.stale) return undefined;
  if (status !== "failed" && status !== "terminated") return undefined;
  if (before.some((record) => !record?.keptFrom && record?.status !== "skipped")) return undefined;
  return cleanUps.some((record) => record && record.status !== "skipped") ? undefined : resumes;
}

/** The result that a run keeps for a node. It is further back if the run that was retried never came to that node. */
export function keptResult(ledger: Ledger, run: Run, node: string): NodeRun | undefined {
  for (let { keep } = run.details; keep; keep = ledger.run(keep.run)?.details.keep) {
    const record = ledger.nodes.by.name.find(node, keep.run);
    if (record?.status === "succeeded") return record;
  }
  return undefined;
}
