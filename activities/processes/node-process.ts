// The worker's handle on one child process and the nodes in it. It kills the process if that hangs or grows too large.
import type { ChildProcess } from "node:child_process";
import type { Log } from "../../operations/runtime/log.ts";
import { stopReasonOf } from "../../rules/nodes/stop-reason.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { NodeServices } from "../nodes/contract.ts";
import { residentMiB } from "./memory.ts";
import {
  fromSent,
  type LoadedProject,
  type Source,
  type ToChild,
  type ToWorker,
  toSent,
  type Work,
} from "./messages.ts";
import { type Ending, RunningNode } from "./running-node.ts";
import { type Death, outOfMemory, spawnNodeProcess } from "./spawn.ts";

const WATCH_MS = 100;
/** A process that is silent for this long cannot see a node's signal. */
const BLOCKED_MS = 2000;
/** How long one node may keep the others in its process from running. */
const MAX_SHARED_BLOCK_MS = 30_000;
/** Past this share of its heap, what earlier nodes have leaked could kill a later one. */
const MAX_HEAP_SHARE = 0.5;

/** How many ended nodes can still be told that work which they did not await has failed. */
const MAX_ENDED_NODES = 100;

export interface ProcessOptions {
  source: Source;
  memoryMiB?: number | null;
  log: Log;
  /** It has answered a ping, so it can start a node this instant. */
  onAnswer(): void;
}

export class NodeProcess {
  /** Gives the project, if the source was a folder. */
  readonly loaded: Promise<LoadedProject | undefined>;
  readonly ended: Promise<void>;
  isLoaded = false;
  /** It takes no more nodes, and ends with its last one. */
  isRetired = false;
  /** Nodes that have ended left timers behind, which may yet run. */
  hasLeftovers = false;
  readonly #options: ProcessOptions;
  readonly #child: ChildProcess;
  readonly #runningNodes = new Map<number, RunningNode>();
  readonly #endedNodes = new Map<number, NodeServices>();
  #lastId = 0;
  #pingedAt: number | undefined;
  /**
   * Counted in health checks and not in time, so that a pause of the worker or the machine is not blamed on the
   * process.
   */
  #silentMs = 0;
  #watch: NodeJS.Timeout | undefined;
  #killedFor: Death | undefined;
  #exitStack: string | undefined;

  constructor(options: ProcessOptions) {
    this.#options = options;
    const { child, guarded, ended } = spawnNodeProcess(options.memoryMiB ?? null);
    this.#child = child;
    child.once("exit", () => this.retire());
    this.loaded = new Promise((resolve, reject) => {
      child.on("message", (message: ToWorker) => {
        if (message.type === "loaded") {
          this.isLoaded = true;
          resolve(message.project);
        } else if (message.type === "not-loaded") {
          reject(fromSent(message.error));
          this.retire();
        } else this.#receive(message);
      });
      void ended.then(({ words }) => reject(new Refusal("invalid", `The process that loaded the project ${words}.`)));
    });
    guarded.then(
      () => this.#send({ type: "load", source: options.source }),
      () => {}, // `ended` reports it.
    );
    this.ended = ended.then((death) => this.#bury(this.#killedFor ?? { ...death, stack: this.#exitStack }));
  }

  get load(): number {
    return this.#runningNodes.size;
  }

  /** For how long a ping has gone unanswered. */
  get waitedMs(): number {
    return this.#pingedAt === undefined ? 0 : performance.now() - this.#pingedAt;
  }

  ping(): void {
    if (this.#pingedAt !== undefined) return;
    this.#pingedAt = performance.now();
    this.#send({ type: "ping" });
    this.#startWatch();
  }

  run(work: Work, timeLeftMs: number | null, services: NodeServices, secretNames: string[]): Promise<Ending> {
    this.#lastId += 1;
    const id = this.#lastId;
    const stop = (): void => {
      const { kind, message } = stopReasonOf(services.signal);
      this.#send({ type: "stop", id, kind, message });
    };
    services.signal.addEventListener("abort", stop);
    return new Promise<Ending>((resolve) => {
      this.#runningNodes.set(id, new RunningNode(services, timeLeftMs, resolve));
      if (this.load > 1 || this.hasLeftovers) for (const node of this.#runningNodes.values()) node.sharedProcess = true;
      this.#send({ type: "run", id, work, secretNames });
      this.#startWatch();
    }).finally(() => services.signal.removeEventListener("abort", stop));
  }

  retire(): void {
    this.isRetired = true;
    if (this.load === 0) this.#kill({ kind: "retired", words: "was no longer needed" });
  }

  #kill(death: Death): void {
    this.isRetired = true;
    if (this.#child.kill("SIGKILL")) this.#killedFor ??= death;
  }

  #send(message: ToChild): void {
    // A failure means that the process has died, which `ended` reports.
    this.#child.send?.(message, () => {});
  }

  #receive(message: Exclude<ToWorker, { type: "loaded" | "not-loaded" }>): void {
    switch (message.type) {
      case "pong":
        this.#pingedAt = undefined;
        this.#silentMs = 0;
        if (this.load === 0) this.hasLeftovers = message.hasLeftovers;
        this.#options.onAnswer();
        break;
      case "log":
        this.#runningNodes.get(message.id)?.services.log(message.level, message.message, message.item);
        break;
      case "report":
        this.#runningNodes.get(message.id)?.services.report(message.statistics);
        break;
      case "call":
        void this.#answer(message);
        break;
      case "done":
        this.#finish(message);
        break;
      case "stray-error":
        this.#options.log("error", "Nothing caught an error in a node's process.", { error: message.stack });
        this.#logStrayError(message);
        break;
      case "exiting":
        this.#exitStack = message.stack;
    }
  }

  #logStrayError({ id = 0, stack }: Extract<ToWorker, { type: "stray-error" }>): void {
    const ended = this.#endedNodes.get(id);
    if (ended) ended.log("error", `After the node had ended, work that it did not await failed: ${stack}`);
    else this.#soleNode()?.services.log("error", `Nothing caught this error: ${stack}`);
  }

  async #answer({ id, callId, name, args }: Extract<ToWorker, { type: "call" }>): Promise<void> {
    try {
      const node = this.#runningNodes.get(id);
      if (!node) throw new Error("This attempt at the node has ended.");
      this.#send({ type: "answer", callId, value: await node.answer(name, args) });
    } catch (error) {
      this.#send({ type: "answer", callId, error: toSent(error) });
    }
  }

  #finish(done: Extract<ToWorker, { type: "done" }>): void {
    const node = this.#runningNodes.get(done.id);
    this.#runningNodes.delete(done.id);
    if (node) this.#endedNodes.set(done.id, node.services);
    if (this.#endedNodes.size > MAX_ENDED_NODES)
      this.#endedNodes.delete(this.#endedNodes.keys().next().value as number);
    if (this.isRetired || done.isAbandoned || done.heapShare > MAX_HEAP_SHARE) this.retire();
    // The abandoned code is still running. Wait for the process to end, so that the next attempt does not overlap it.
    if (done.isAbandoned && this.load === 0) void this.ended.then(() => node?.end({ done }));
    else node?.end({ done });
  }

  #soleNode(): RunningNode | undefined {
    const [first] = this.#runningNodes.values();
    return first && !first.sharedProcess ? first : undefined;
  }

  #startWatch(): void {
    if (!this.#child.killed) this.#watch ??= setInterval(() => this.#look(), WATCH_MS);
  }

  #stopWatch(): void {
    clearInterval(this.#watch);
    this.#watch = undefined;
  }

  #look(): void {
    const { memoryMiB } = this.#options;
    if (memoryMiB && residentMiB(this.#child.pid as number) > memoryMiB) this.#kill(outOfMemory(memoryMiB));
    if (this.#pingedAt === undefined) {
      if (this.load > 0) this.ping();
      else this.#stopWatch();
      return;
    }
    this.#silentMs += WATCH_MS;
    if (this.#silentMs < BLOCKED_MS) return;
    const sole = this.#soleNode();
    if (sole) sole.hasBlocked = true;
    const mustStop = [...this.#runningNodes.values()].some((node) => node.mustStop);
    if (mustStop || (!sole && this.#silentMs >= MAX_SHARED_BLOCK_MS)) {
      this.#kill({ kind: "blocked", words: "was killed, as code kept its event loop busy" });
    }
  }

  #bury(death: Death): void {
    this.isRetired = true;
    this.#stopWatch();
    for (const node of this.#runningNodes.values()) node.end({ death });
    this.#runningNodes.clear();
  }
}
