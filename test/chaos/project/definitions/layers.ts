import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { dimension, event, type NodeContext, plan, schedule, type TaskHandle, task } from "tidegate";
import { note } from "../journal.ts";

const { CHAOS_JOURNAL = "", CHAOS_VARIANT = "0" } = process.env;
const SLOW_MS = 2000;

export const left = event("left", { cycle: "hour" });
export const right = event("right", { cycle: "hour" });
export const orders = event("orders", {});

function witness(name: string, node: string, upstream: TaskHandle[] = []) {
  return async (context: NodeContext): Promise<string> => {
    const runs = (await Promise.all(upstream.map((each) => context.upstream(each)))).flat();
    const read = [context.input, ...runs.map(({ outputs }) => outputs)].flatMap(Object.values);
    const order = name === "ship" ? String(context.event(orders)) : undefined;
    const token = randomUUID();
    const where = {
      task: [name, ...Object.values(context.partition)].join("/"),
      period: context.period.key,
      run: context.runId,
      node,
      pid: process.ppid,
    };
    note(CHAOS_JOURNAL, { kind: "start", ...where, token, read, order });
    if (node === "slow") await setTimeout(SLOW_MS);
    note(CHAOS_JOURNAL, { kind: "end", token });
    return token;
  };
}

function oneNode(name: string, upstream: TaskHandle[], options = {}) {
  return task(name, { ...options, nodes: (node) => void node("last", { run: witness(name, "last", upstream) }) });
}

const extractA = task("extract-a", {
  overlap: "parallel",
  description: `Variant ${CHAOS_VARIANT}`,
  nodes(node) {
    const slow = node("slow", { run: witness("extract-a", "slow") });
    node("last", { after: { slow }, run: witness("extract-a", "last") });
  },
});
const extractB = oneNode("extract-b", [], { per: dimension("shop", { list: () => ["north", "south"] }) });
const merge = oneNode("merge", [extractA, extractB]);
const publish = oneNode("publish", [merge]);

export const layers = plan("layers", {
  groups(group) {
    const extract = group("extract", { tasks: [extractA, extractB], after: [left] });
    // A deploy that renames a group must fire nothing again.
    group(`merge-${Number(CHAOS_VARIANT) % 2}`, { tasks: [merge], after: [extract, right] });
    group("publish", { tasks: [publish], after: [merge.over("hour", -1, 0)] });
  },
});

export const ship = oneNode("ship", [], { after: [orders] });

// Each variant is another Temporal Schedule with the same firings.
const minutely = schedule("minutely", {
  every: "minute",
  effective: { through: `${2080 + (Number(CHAOS_VARIANT) % 10)}-01-01` },
});
export const clock = oneNode("clock", [], { on: minutely });
export const report = oneNode("report", [clock], { on: minutely, after: [clock] });
