// Runs real nodes in this process. It stands in for a run's workflow and its worker, on a ledger of its own.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { NodeJob, NodeOutcome, NodeServices, RunOutputs } from "../activities/nodes/contract.ts";
import { executeNode } from "../activities/nodes/execute.ts";
import { type MemoryServices, memoryServices } from "../activities/nodes/memory-services.ts";
import type { DeclaredTask } from "../definitions/task.ts";
import { runId } from "../rules/ledger/ids.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import type { NodeRun, Run } from "../rules/ledger/records.ts";
import type { JsonObject, LogLevel, Reference } from "../rules/manifest.ts";
import { beginAttempt, endAttempt, type Lease } from "../rules/nodes/attempt.ts";
import type { Dispatch, Step } from "../rules/nodes/dispatch.ts";
import { invokeTask } from "../rules/nodes/invoke.ts";
import { jobFor } from "../rules/nodes/job.ts";
import { closeRun, openNodes, readyNodes } from "../rules/nodes/step.ts";
import { Refusal } from "../rules/refusal.ts";
import { admit } from "../rules/runs/admission.ts";
import { timeOut } from "../rules/triggers/limits.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface LogLine {
  task: string;
  node: string;
  level: LogLevel;
  message: string;
}

export interface Surroundings {
  code: Map<string, DeclaredTask>;
  occurrences: NodeJob["occurrences"];
  upstream(task: Reference): RunOutputs[];
  log(line: LogLine): void;
}

/** What one run has done so far. */
export interface Execution {
  outputs: JsonObject;
  /** By node. They outlast attempts, as a loop's finished items must. */
  services: Map<string, MemoryServices>;
  stop: AbortController;
  /** Aborted once the run has ended. */
  ended: AbortController;
}

export class LocalRunner {
  readonly executions = new Map<Run, Execution>();
  readonly #ledger: Ledger;
  readonly #given: Surroundings;
  readonly #drives: Promise<void>[] = [];

  constructor(ledger: Ledger, given: Surroundings) {
    this.#ledger = ledger;
    this.#given = given;
  }

  /** Makes a transition, and sets off what it owes. */
  transact<Result>(transition: (ledger: Ledger) => Result): Result {
    const ledger = this.#ledger;
    ledger.now = Date.now();
    const result = transition(ledger);
    admit(ledger);
    for (const effect of ledger.effects.splice(0)) {
      if (effect.kind === "start") this.#drives.push(this.#drive(effect.run));
      else if (effect.kind === "stop") this.#executionOf(effect.run).stop.abort();
    }
    for (const [run, { ended }] of this.executions) if (run.stage === null) ended.abort();
    return result;
  }

  /** Waits for every run, those invoked on the way included. */
  async finish(): Promise<void> {
    for (const drive of this.#drives) await drive;
  }

  outputsOf(run: Run): RunOutputs {
    const { period, status, reason } = run;
    return { id: runId(run), period, status, reason, outputs: { ...this.#executionOf(run).outputs } };
  }

  #executionOf(run: Run): Execution {
    const execution = this.executions.get(run) ?? {
      outputs: Object.create(null),
      services: new Map(),
      stop: new AbortController(),
      ended: new AbortController(),
    };
    // Each node that is under way listens to it.
    setMaxListeners(0, execution.stop.signal);
    this.executions.set(run, execution);
    return execution;
  }

  async #drive(run: Run): Promise<void> {
    const { spec } = this.#ledger.taskOf(run);
    const active = new Set<string>();
    const follow = async ({ next, more }: Step): Promise<void> => {
      for (const { node } of next) active.add(node);
      await Promise.all(
        next.map(async (dispatch) => {
          const step = await this.#attempt(run, dispatch);
          active.delete(dispatch.node);
          if (step) await follow(step);
        }),
      );
      if (more) await follow(readyNodes(this.#ledger, run, spec, [...active]));
    };
    const limitMs = (run.limitAt ?? Number.POSITIVE_INFINITY) - Date.now();
    const expire = (): void => this.transact((ledger) => timeOut(ledger, run));
    const timer = limitMs > LONGEST_TIMER_MS ? undefined : setTimeout(expire, limitMs);
    try {
      await follow(this.transact((ledger) => openNodes(ledger, run)));
    } finally {
      clearTimeout(timer);
    }
    this.transact((ledger) => closeRun(ledger, run, "It was stopped."));
  }

  async #attempt(run: Run, { node, suspended, delayMs }: Dispatch): Promise<Step | undefined> {
    const { spec, name } = this.#ledger.taskOf(run);
    const code = this.#given.code.get(name) as DeclaredTask;
    if (suspended) await this.#awaitInvoked(run, node, code.nodes.get(node)?.spec.timeoutMs ?? LONGEST_TIMER_MS);
    // Delays between attempts are not waited for.
    if (delayMs) this.#ledger.nodes.update(this.#recordOf(run, node), { readyAt: null });
    const begun = this.transact((ledger) => beginAttempt(ledger, run, spec, node, { digest: null, hasNode: true }));
    if (begun.kind !== "go") return begun.kind === "done" ? begun.step : undefined;
    const outcome: NodeOutcome = await executeNode(code, this.#job(run, node, begun.lease), this.#services(run, node));
    if (outcome.status === "stopped") return undefined;
    if (outcome.status === "succeeded" && outcome.output !== undefined)
      this.#executionOf(run).outputs[node] = outcome.output;
    return this.transact((ledger) => endAttempt(ledger, run, spec, node, begun.lease.lease, outcome));
  }

  async #awaitInvoked(run: Run, node: string, timeoutMs: number): Promise<void> {
    const { invoked, attemptAt } = this.#recordOf(run, node);
    const child = this.#ledger.run(invoked as string) as Run;
    if (child.stage === null) return;
    const signal = AbortSignal.any([this.#executionOf(child).ended.signal, this.#executionOf(run).stop.signal]);
    const leftMs = Math.min((attemptAt as number) + timeoutMs - Date.now(), LONGEST_TIMER_MS);
    // Being cut short is the usual way for this wait to end.
    await sleep(Math.max(0, leftMs), undefined, { signal }).catch(() => undefined);
  }

  #recordOf(run: Run, node: string): NodeRun {
    return this.#ledger.nodes.by.name.find(node, runId(run)) as NodeRun;
  }

  #job(run: Run, node: string, lease: Lease): NodeJob {
    const { predecessors, ...facts } = jobFor(this.#ledger, run, this.#ledger.taskOf(run).spec, node, lease);
    const { outputs } = this.#executionOf(run);
    const results = new Map(
      predecessors.map(({ node: name, status, error }) => [name, { status, error, output: outputs[name] }]),
    );
    return { ...facts, results, occurrences: this.#given.occurrences };
  }

  #services(run: Run, node: string): NodeServices {
    const { services, stop } = this.#executionOf(run);
    const task = this.#ledger.taskOf(run).name;
    const own =
      services.get(node) ??
      memoryServices({
        signal: stop.signal,
        log: (level, message) => this.#given.log({ task, node, level, message }),
        upstream: async (reference) => this.#given.upstream(reference),
        invoke: async (reference, request) => this.#invoke(run, node, reference, request),
      });
    services.set(node, own);
    return own;
  }

  #invoke(
    run: Run,
    node: string,
    { project, name }: Reference,
    request: Parameters<NodeServices["invoke"]>[1],
  ): RunOutputs | undefined {
    const task = this.#ledger.catalog.projects.get(project)?.tasks.get(name);
    if (!task) throw new Refusal("unavailable", `The code of ${project}/${name} is in another project.`);
    const child = this.transact((ledger) => invokeTask(ledger, run, this.#recordOf(run, node), task, request));
    return child.stage === null ? this.outputsOf(child) : undefined;
  }
}
