import type { NodeJob, NodeOutcome } from "../../activities/nodes/contract.ts";
import { executeNode } from "../../activities/nodes/execute.ts";
import { type MemoryServices, memoryServices } from "../../activities/nodes/memory-services.ts";
import { compile } from "../../definitions/compile/compile.ts";
import type { DeclaredTask } from "../../definitions/declare/declared.ts";
import { DefinitionFaults } from "../../definitions/options/faults.ts";
import { type NodeBuilder, task } from "../../index.ts";
import { periodOfKey } from "../../rules/time/period.ts";

export interface AttemptOptions extends Partial<NodeJob> {
  services?: MemoryServices;
  graceMs?: number;
}

export type Attempt = NodeOutcome & { services: MemoryServices; logged: string };

/** Compiles a declaration, and makes one attempt at a node: by default the last one of its first task. */
export async function attemptTask(declaration: unknown, options: AttemptOptions = {}): Promise<Attempt> {
  const [declared] = compile([declaration]).tasks.values();
  if (!declared) throw new Error("No task was declared.");
  return attemptDeclared(declared, options);
}

export async function attemptDeclared(declared: DeclaredTask, options: AttemptOptions = {}): Promise<Attempt> {
  const { services = memoryServices(), graceMs, ...changes } = options;
  const job = jobOf(declared.spec.name, declared.spec.nodes.at(-1)?.name ?? "", changes);
  const outcome = await executeNode(declared, job, services, graceMs);
  return { ...outcome, services, logged: services.logs.map(({ message }) => message).join("\n") };
}

export function jobOf(task: string, node: string, changes: Partial<NodeJob> = {}): NodeJob {
  return {
    project: "default",
    task,
    node,
    runId: "1",
    period: periodOfKey("2027-03-01", "UTC"),
    timeZone: "UTC",
    dueAt: 0,
    attempt: 1,
    lease: 1,
    idempotencyKey: "key-1",
    params: {},
    results: new Map(),
    occurrences: [],
    logLevel: "info",
    timeLeftMs: null,
    ...changes,
  };
}

export function attemptNode(nodes: (node: NodeBuilder) => unknown, options?: AttemptOptions): Promise<Attempt> {
  return attemptTask(task("t", { nodes }), options);
}

/** The messages with which compiling refuses the declaration. */
export function faultsOf(declaration: unknown): string {
  try {
    compile([declaration]);
    return "";
  } catch (error) {
    if (!(error instanceof DefinitionFaults)) throw error;
    return error.faults.map(({ message }) => message).join("\n");
  }
}
