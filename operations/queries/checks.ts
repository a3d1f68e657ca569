import { type GivenPartition, partitionNamed } from "../../rules/partitions/select.ts";
import { checkHistory } from "../../store/checks.ts";
import { findTask, type Scope } from "../access/scope.ts";
import type { CheckHistory } from "./shapes/checks.ts";

/** The checks that the task declares now, in their order, with their results over its last periods. */
export async function taskChecks(
  scope: Scope,
  name: string,
  { periods, partition }: { periods: number; partition?: GivenPartition | undefined },
): Promise<CheckHistory> {
  const task = partitionNamed(findTask(scope, name), partition);
  const byNode = new Map(task.spec.nodes.map((node) => [node.name, [] as CheckHistory["checks"][number]["results"]]));
  for (const { node, ...result } of await checkHistory(scope.services.store.sql, task.id, periods))
    byNode.get(node)?.push(result);
  return { checks: [...byNode].flatMap(([node, results]) => (results.length > 0 ? { node, results } : [])) };
}
