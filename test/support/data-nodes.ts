import { randomUUID } from "node:crypto";
import type { NodeJob, NodeOutcome } from "../../activities/nodes/contract.ts";
import { executeNode } from "../../activities/nodes/execute.ts";
import { type MemoryServices, memoryServices } from "../../activities/nodes/memory-services.ts";
import type { SyncSettings } from "../../builtins/nodes/sync/declare.ts";
import { compile } from "../../definitions/compile/compile.ts";
import { type Connection, connection, type NodeBuilder, task } from "../../index.ts";
import { periodOfKey } from "../../rules/time/period.ts";

export type Attempt = NodeOutcome & { services: MemoryServices; output?: unknown; error?: { message: string } };
export type Circumstances = Partial<NodeJob> & { day?: string; signal?: AbortSignal; services?: MemoryServices };

/** Makes one attempt at the node named "n", in a new run unless given an `idempotencyKey`. */
export async function attemptNode(
  declare: (node: NodeBuilder) => unknown,
  { day = "2027-03-01", timeZone = "UTC", signal, services = memoryServices({ signal }), ...job }: Circumstances = {},
): Promise<Attempt> {
  const declared = compile([task("t", { nodes: (node) => void declare(node) })]).tasks.get("t");
  if (!declared) throw new Error("The task was not compiled.");
  const outcome = await executeNode(
    declared,
    {
      ...{
        project: "default",
        task: "t",
        node: "n",
        runId: "run-1",
        dueAt: 0,
        attempt: 1,
        lease: 1,
        idempotencyKey: randomUUID(),
      },
      ...{ params: {}, results: new Map(), occurrences: [], logLevel: "info", timeLeftMs: null },
      ...{ period: periodOfKey(day, timeZone), timeZone, ...job },
    },
    services,
  );
  return { ...outcome, services };
}

export function sync(settings: SyncSettings, circumstances?: Circumstances): Promise<Attempt> {
  return attemptNode((node) => node.sync("n", settings), circumstances);
}

export function connectionTo(url: string): Connection {
  const urlFrom = `TEST_URL_${randomUUID().replaceAll("-", "")}`;
  process.env[urlFrom] = url;
  return connection("warehouse", { kind: url.startsWith("mysql") ? "mysql" : "postgres", urlFrom });
}

/** The last statement's rows, each as a list of values. */
export async function query(database: Connection, sql: string): Promise<unknown[][]> {
  // MySQL cannot create a table and fill it in one transaction.
  const settings = { connection: database, sql, rows: true, transaction: database.kind !== "mysql" } as const;
  const { output, error } = await attemptNode((node) => node.sql("n", settings));
  if (error) throw new Error(error.message);
  return (output as object[]).map(Object.values);
}
