// Runs real nodes with no server. It stands in for a run's workflow and its worker, on a ledger of its own.

import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { NodeJob, NodeOutcome, NodeServices, RunOutputs } from "../activities/nodes/contract.ts";
import { type MemoryServices, memoryServices } from "../activities/nodes/memory-services.ts";
import type { ProjectCode } from "../activities/nodes/project-code.ts";
import { checkParamNames } from "../definitions/options/params.ts";
import { runId } from "../rules/ledger/ids.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import type { NodeRun, Run } from "../rules/ledger/records.ts";
import type { Wait } from "../rules/ledger/wait-records.ts";
import type { JsonObject, LogLevel, Reference } from "../rules/manifest.ts";
import { isAsking } from "../rules/nodes/answer.ts";
import { beginAttempt, endAttempt, type Lease } from "../rules/nodes/attempt.ts";
import { closeWorkflow } from "../rules/nodes/clean-up.ts";
import type { Dispatch, Step } from "../rules/nodes/dispatch.ts";
import { nodeNamed } from "../rules/nodes/graph.ts";
import { invokeTask } from "../rules/nodes/invoke.ts";
import { jobFor } from "../rules/nodes/job.ts";
import { declaredName } from "../rules/nodes/shares.ts";
import { openNodes, readyNodes } from "../rules/nodes/step.ts";
import { stopReasonFor } from "../rules/nodes/stop-reason.ts";
import { Refusal } from "../rules/refusal.ts";
import { admit } from "../rules/runs/admission.ts";
import { durationInWords } from "../rules/time/words.ts";
import { timeOut } from "../rules/triggers/limits.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;
const NOBODY_TO_ASK = "nobody can be asked without a server. Give --approve NODE, or approvals in runTask.";

export interface LogLine {
  task: string;
  node: string;
  level: LogLevel;
  message: string;
}

/** What stands in for waits in a run without a server. */
export interface LocalWaits {
  /** What approvals are answered, by node name. An invoked task's is named `task/node`. Any other is rejected. */
  approvals?: Record<string, boolean> | undefined;
  /** Skips the pauses between a job's checks and a loop's rounds. They still count towards the node's and the task's `timeout`. */
  fastForward?: boolean | undefined;
}

export interface Surroundings extends LocalWaits {
  code: ProjectCode;
  occurrences: NodeJob["occurrences"];
  upstream(task: Reference): RunOutputs[];
  /** What a check compares with, in place of its earlier periods. */
  recentValues(task: string, node: string): number[];
  log(line: LogLine): void;
}

/** What one run has done so far. */
export interface Execution {
  outputs: JsonObject;
  /** By node. They outlast attempts, as a loop's finished items must. */
  services: Map<string, MemoryServices>;
  /** By node: the time that `fastForward` has skipped in it, and on the way to it. */
  skippedMs: Map<string, number>;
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

  /** Runs a transition, and then carries out its effects. */
  transact<Result>(transition: (ledger: Ledger) => Result): Result {
    const ledger = this.#ledger;
    ledger.now = Date.now();
    const result = transition(ledger);
    admit(ledger);
    for (const effect of ledger.effects.splice(0)) {
      if (effect.kind === "start") this.#drives.push(this.#drive(effect.run));
      else if (effect.kind === "stop") this.#executionOf(effect.run).stop.abort(stopReasonFor(effect.run));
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
      skippedMs: new Map(),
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
    const expire = (): void => {
      if (!run.details.cleanUp) this.transact((ledger) => timeOut(ledger, run));
    };
    const timer = limitMs > MAX_TIMER_MS ? undefined : setTimeout(expire, limitMs);
    try {
      await follow(
        this.transact((ledger) => (run.details.cleanUp ? readyNodes(ledger, run, spec, []) : openNodes(ledger, run))),
      );
    } finally {
      clearTimeout(timer);
    }
    // What stopped the run must not stop its clean-up.
    this.#executionOf(run).stop = new AbortController();
    const workflow = { id: run.workflowId as string, reason: "It was stopped." };
    this.transact((ledger) => closeWorkflow(ledger, run, spec, workflow));
  }

  async #attempt(run: Run, { node, suspended, delayMs, wait }: Dispatch): Promise<Step | undefined> {
    const { spec, name } = this.#ledger.taskOf(run);
    const nodeSpec = nodeNamed(spec, declaredName(node));
    const { skippedMs } = this.#executionOf(run);
    if (!skippedMs.has(node))
      skippedMs.set(node, Math.max(0, ...nodeSpec.after.map((edge) => skippedMs.get(edge.node) ?? 0)));
    if (suspended) await this.#awaitInvoked(run, node, nodeSpec.timeoutMs ?? MAX_TIMER_MS);
    if (wait) await this.#sitOut(run, this.#recordOf(run, node));
    // Delays between attempts are not waited for.
    else if (delayMs) this.#ledger.nodes.update(this.#recordOf(run, node), { readyAt: null });
    const begun = this.transact((ledger) => beginAttempt(ledger, run, spec, node, { digest: null, hasNode: true }));
    if (begun.kind !== "go") return begun.kind === "done" ? begun.step : undefined;
    const job = this.#job(run, node, begun.lease);
    const outcome: NodeOutcome = await this.#given.code.runNode(name, nodeSpec, job, this.#services(run, job.node));
    if (outcome.status === "stopped") return undefined;
    if (outcome.status === "succeeded" && outcome.output !== undefined)
      this.#executionOf(run).outputs[node] = outcome.output;
    const step = this.transact((ledger) => endAttempt(ledger, run, spec, node, begun.lease.lease, outcome));
    // A real server has asked for this wait, unlike the delays of `retry`.
    if (outcome.status === "failed" && outcome.retry && this.#recordOf(run, node).status === "ready") {
      const { signal } = this.#executionOf(run).stop;
      await sleep(outcome.retry.afterMs, undefined, { signal }).catch(() => undefined);
    }
    return step;
  }

  async #sitOut(run: Run, record: NodeRun): Promise<void> {
    const wait = record.wait as Wait;
    const task = this.#ledger.taskOf(run).name;
    const log = (message: string): void => this.#given.log({ task, node: record.name, level: "info", message });
    const leftMs = (): number => (record.readyAt as number) - Date.now();
    if (isAsking(record)) {
      const given = new Map(Object.entries(this.#given.approvals ?? {}));
      const approved = given.get(run.details.invoker ? `${task}/${record.name}` : record.name);
      const note = approved === undefined ? NOBODY_TO_ASK : null;
      const answer = { kind: "decision", at: Date.now(), approved: approved ?? false, by: "local", note } as const;
      log(`It asks for ${wait.for}. ${wait.question?.text}`.trim());
      this.#ledger.nodes.update(record, { answer, readyAt: Date.now() });
    } else if (wait.isSkippable || wait.cancelling || this.#given.fastForward) {
      const skippedMs = Math.max(0, leftMs());
      if (wait.isSkippable)
        log(`It would wait ${durationInWords(Math.round(skippedMs / 1000) * 1000)} for ${wait.for}.`);
      this.#ledger.nodes.update(record, {
        readyAt: (record.readyAt as number) - skippedMs,
        attemptAt: (record.attemptAt as number) - skippedMs,
        wait: { ...wait, since: wait.since - skippedMs },
      });
      if (this.#given.fastForward) this.#countSkipped(run, record.name, skippedMs);
      // Timeouts and signals need their turn.
      await nextTurn();
    } else {
      const { signal } = this.#executionOf(run).stop;
      while (leftMs() > 0 && !signal.aborted)
        await sleep(Math.min(leftMs(), MAX_TIMER_MS), undefined, { signal }).catch(() => undefined);
    }
  }

  /** Without this, a job that never ends would be checked until the task's timeout had passed in real time. */
  #countSkipped(run: Run, node: string, ms: number): void {
    const { skippedMs } = this.#executionOf(run);
    const total = (skippedMs.get(node) ?? 0) + ms;
    skippedMs.set(node, total);
    if (run.limitAt !== null && Date.now() + total >= run.limitAt) this.transact((ledger) => timeOut(ledger, run));
  }

  async #awaitInvoked(run: Run, node: string, timeoutMs: number): Promise<void> {
    const { invoked, attemptAt } = this.#recordOf(run, node);
    const child = this.#ledger.run(invoked as string) as Run;
    if (child.stage === null) return;
    const signal = AbortSignal.any([this.#executionOf(child).ended.signal, this.#executionOf(run).stop.signal]);
    const leftMs = Math.min((attemptAt as number) + timeoutMs - Date.now(), MAX_TIMER_MS);
    // The wait is usually aborted, which is not an error.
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
        log: (level, message) => this.#given.log({ task, node, level, message }),
        recentCheckValues: async (periods) => this.#given.recentValues(task, node).slice(0, periods),
        upstream: async (reference) => this.#given.upstream(reference),
        invoke: async (reference, request) => this.#invoke(run, node, reference, request),
      });
    own.signal = stop.signal;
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
    checkParamNames(task.spec, request.params);
    const child = this.transact((ledger) => invokeTask(ledger, run, this.#recordOf(run, node), task, request));
    return child.stage === null ? this.outputsOf(child) : undefined;
  }
}
