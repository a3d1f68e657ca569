// Decides which process a node runs in, and when processes start and end. A node goes only to a process that has just
// answered a ping, so none waits behind a node that computes while another process is free.
import { availableParallelism } from "node:os";
import type { Log } from "../../operations/runtime/log.ts";
import { machineMemoryMiB } from "./memory.ts";
import type { LoadedProject, Source } from "./messages.ts";
import { NodeProcess } from "./node-process.ts";

/** How many processes stay when there is no work. */
const WARM = 2;
const IDLE_MS = 60_000;
/** The memory that each process is assumed to need, to decide how many the machine can hold. */
const PROCESS_MIB = 256;
const MIN_PROCESS_LIMIT = 4;
/** A process that takes longer to answer is computing, so others are asked too. */
const STALL_MS = 20;
/** How long a node waits for a new process, before it shares a busy one. */
const MAX_WAIT_FOR_PROCESS_MS = 1000;
/** How many processes beyond one for each core are started because all the others are computing. */
const MAX_SPARES = 4;
const RESTART_DELAY_MS = 1000;

/**
 * `"alone"` is a warm process with no other node in it. So is `"apart"`, for a node that has harmed one before: no
 * process is started for it while the cores are overbooked. `{ memoryMiB }` is a new one, which ends with the node.
 */
export type Placement = "shared" | "alone" | "apart" | { memoryMiB: number | null };

interface Waiter {
  placement: Placement;
  since: number;
  start(process: NodeProcess): Promise<unknown>;
  fail(error: unknown): void;
}

interface Use {
  /** The only node that may use it. */
  owner?: Waiter | undefined;
  idleTimer?: NodeJS.Timeout;
}

export interface PoolLimits {
  cores: number;
  processes: number;
}

export function machineLimits(): PoolLimits {
  const processes = Math.max(MIN_PROCESS_LIMIT, Math.floor(machineMemoryMiB() / PROCESS_MIB));
  return { processes, cores: Math.min(availableParallelism(), processes) };
}

export class ProcessPool {
  readonly #log: Log;
  readonly #limits: PoolLimits;
  readonly #processes = new Map<NodeProcess, Use>();
  readonly #waiting = new Set<Waiter>();
  #source: Source;
  #warm = 0;
  #isClosing = false;
  #failedAt = Number.NEGATIVE_INFINITY;
  #timer: NodeJS.Timeout | undefined;

  constructor(directory: string, log: Log, limits: PoolLimits) {
    this.#source = { directory };
    this.#log = log;
    this.#limits = limits;
  }

  /** Loads the project in the first process. */
  async open(): Promise<LoadedProject> {
    const project = (await this.#spawn().loaded) as LoadedProject;
    this.#source = { snapshot: project.snapshot };
    return project;
  }

  /** Starts processes ahead of need. */
  keepWarm(): void {
    this.#warm = WARM;
    this.#dispatch();
  }

  /** Calls `use` once there is a process for the node. Gives `undefined` if the signal is aborted before that. */
  run<Result>(
    placement: Placement,
    signal: AbortSignal,
    use: (process: NodeProcess) => Promise<Result>,
  ): Promise<Result | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    const listening = new AbortController();
    return new Promise<Result | undefined>((resolve, fail) => {
      const start = (process: NodeProcess): Promise<void> => use(process).then(resolve, fail);
      const waiter = { placement, since: performance.now(), start, fail };
      const giveUp = (): void => {
        if (!this.#waiting.delete(waiter)) return;
        for (const [process, { owner }] of this.#processes) if (owner === waiter) process.retire();
        resolve(undefined);
      };
      signal.addEventListener("abort", giveUp, { signal: listening.signal });
      this.#waiting.add(waiter);
      this.#dispatch();
    }).finally(() => listening.abort(null));
  }

  /** Ends each process once it has no node. A node that comes later still runs. */
  async close(): Promise<void> {
    this.#isClosing = true;
    this.#warm = 0;
    this.#dispatch();
    await Promise.all([...this.#processes.keys()].map(({ ended }) => ended));
  }

  #dispatch(): void {
    const candidates = this.#live().filter(({ waitedMs }) => waitedMs < STALL_MS);
    candidates.sort((a, b) => a.load - b.load);
    const unserved: Waiter[] = [];
    for (const waiter of this.#waiting) {
      const index = candidates.findIndex((process) => this.#accepts(process, waiter));
      if (index < 0) unserved.push(waiter);
      else candidates.splice(index, 1)[0]?.ping();
    }
    this.#grow(unserved);
    if (this.#waiting.size > 0) {
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        this.#dispatch();
      }, STALL_MS);
    } else if (this.#isClosing) for (const process of this.#live()) if (process.load === 0) process.retire();
  }

  #accepts(process: NodeProcess, waiter: Waiter): boolean {
    const { owner } = this.#processes.get(process) ?? {};
    if (!process.isLoaded || process.isRetired) return false;
    if (owner || typeof waiter.placement === "object") return owner === waiter;
    if (waiter.placement !== "shared") return process.load === 0 && !process.hasLeftovers;
    if (process.load === 0 || performance.now() - waiter.since > MAX_WAIT_FOR_PROCESS_MS) return true;
    // Any node may turn out to block its process, so nodes share one only once there is a process for each core.
    return this.#unowned().filter(({ isLoaded }) => isLoaded).length >= this.#limits.cores;
  }

  #answered(process: NodeProcess): void {
    const use = this.#processes.get(process);
    const waiter = [...this.#waiting].find((each) => this.#accepts(process, each));
    if (!use || !waiter) return;
    // A busy process answers health checks too. If a less busy one was just pinged, wait for its answer instead.
    const hasBetter = this.#live().some(
      (other) => other.load < process.load && other.waitedMs < STALL_MS && this.#accepts(other, waiter),
    );
    if (hasBetter) return;
    this.#waiting.delete(waiter);
    clearTimeout(use.idleTimer);
    if (waiter.placement !== "shared") use.owner = waiter;
    void waiter.start(process).then(() => {
      if (typeof waiter.placement === "object") process.retire();
      use.owner = undefined;
      this.#retireWhenIdle(process, use);
      this.#dispatch();
    });
  }

  #retireWhenIdle(process: NodeProcess, use: Use): void {
    clearTimeout(use.idleTimer);
    if (process.load > 0 || process.isRetired) return;
    use.idleTimer = setTimeout(() => {
      if (this.#unowned().length > this.#warm) process.retire();
    }, IDLE_MS).unref();
  }

  #grow(unserved: Waiter[]): void {
    const now = performance.now();
    if (now - this.#failedAt < RESTART_DELAY_MS) return;
    const owners = new Set([...this.#processes.values()].map(({ owner }) => owner));
    for (const waiter of unserved) {
      if (typeof waiter.placement === "object" && !owners.has(waiter) && this.#makeRoom()) this.#spawn(waiter);
    }
    for (let missing = this.#missing(unserved, now); missing > 0 && this.#makeRoom(); missing--) this.#spawn();
  }

  /** How many more processes should be starting. */
  #missing(unserved: Waiter[], now: number): number {
    const unowned = this.#unowned();
    const loaded = unowned.filter(({ isLoaded }) => isLoaded);
    const starting = unowned.length - loaded.length;
    const shared = unserved.filter(({ placement }) => placement === "shared");
    const { cores } = this.#limits;
    const isOverbooked = this.#live().filter(({ waitedMs }) => waitedMs >= STALL_MS).length >= cores + MAX_SPARES;
    const alone = unserved.filter(({ placement }) => placement === "alone" || (placement === "apart" && !isOverbooked));
    const isStarved =
      shared.some(({ since }) => now - since > MAX_WAIT_FOR_PROCESS_MS) &&
      loaded.every(({ waitedMs }) => waitedMs > MAX_WAIT_FOR_PROCESS_MS);
    const spare = isStarved && loaded.length < cores + MAX_SPARES ? 1 : 0;
    const forShared = Math.min(shared.length, Math.max(cores - loaded.length, spare));
    return Math.max(alone.length + forShared - starting, this.#warm - this.#live().length);
  }

  /** Whether another process may start now. It may end an idle one, since the waiting nodes could not use that. */
  #makeRoom(): boolean {
    const { cores, processes } = this.#limits;
    if (this.#live().filter(({ isLoaded }) => !isLoaded).length >= cores) return false;
    const idle = this.#unowned().filter(({ isLoaded, load }) => isLoaded && load === 0);
    const isFull = this.#processes.size >= processes;
    const unfit = idle.find(({ hasLeftovers, waitedMs }) => waitedMs === 0 && (isFull || hasLeftovers));
    if (isFull || idle.length > cores) unfit?.retire();
    return !isFull;
  }

  #spawn(owner?: Waiter): NodeProcess {
    const use: Use = { owner };
    const process: NodeProcess = new NodeProcess({
      source: this.#source,
      memoryMiB: typeof owner?.placement === "object" ? owner.placement.memoryMiB : null,
      log: this.#log,
      onAnswer: () => {
        this.#answered(process);
        this.#dispatch();
      },
    });
    this.#processes.set(process, use);
    process.loaded.then(
      () => {
        if (!owner) this.#retireWhenIdle(process, use);
        this.#dispatch();
      },
      (error) => this.#failedToStart(owner, error),
    );
    void process.ended.then(() => {
      clearTimeout(use.idleTimer);
      this.#processes.delete(process);
      // If the node that it was reserved for is still waiting, that node gets another process.
      this.#dispatch();
    });
    return process;
  }

  /** Fails the nodes that no other process can serve. */
  #failedToStart(owner: Waiter | undefined, error: unknown): void {
    if (!owner) {
      this.#failedAt = performance.now();
      // Stop keeping spare processes, or a broken project would be restarted for ever. The next node tries again.
      this.#warm = 0;
    }
    const hasOthers = this.#live().some(({ isLoaded }) => isLoaded);
    const stranded = owner ? [owner] : hasOthers ? [] : [...this.#waiting];
    for (const waiter of stranded) if (this.#waiting.delete(waiter)) waiter.fail(error);
  }

  #live(): NodeProcess[] {
    return [...this.#processes.keys()].filter(({ isRetired }) => !isRetired);
  }

  #unowned(): NodeProcess[] {
    return this.#live().filter((process) => !this.#processes.get(process)?.owner);
  }
}
