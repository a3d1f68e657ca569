import { messageOf } from "../../definitions/options/faults.ts";
import type { Sent } from "../../extend/channel.ts";
import type { Message } from "../../extend/message.ts";
import { DeliveryError } from "../../operations/notices/delivery-error.ts";
import type { Log } from "../../operations/runtime/log.ts";
import type { ChannelSpec, Manifest, NodeSpec } from "../../rules/manifest.ts";
import type { NodeJob, NodeOutcome, NodeServices } from "../nodes/contract.ts";
import { memoryServices } from "../nodes/memory-services.ts";
import type { MissingVariables } from "../nodes/missing-variables.ts";
import type { ProjectCode } from "../nodes/project-code.ts";
import type { LoadedProject, Work } from "./messages.ts";
import { machineLimits, type Placement, type PoolLimits, ProcessPool } from "./pool.ts";
import { verdictOf } from "./verdict.ts";

/** The secrets provider and then a channel's sender give up by themselves before this, unless they block. */
const DELIVERY_MS = 30_000;

/** A project's code, loaded in child processes and never in this one. */
export class ProjectProcesses implements ProjectCode {
  readonly manifest: Manifest;
  /** Every user file that was read, as absolute paths. */
  readonly files: string[];
  /** As of when it was opened. */
  readonly missing: MissingVariables;
  readonly variablesRead: string[];
  readonly #hasProvider: boolean;
  readonly #pool: ProcessPool;
  /** The nodes and channels that have crashed or blocked a process. */
  readonly #culprits = new Set<string>();
  /** A variable that one process has read as a secret is hidden in all. */
  readonly #secretNames = new Set<string>();

  /** Throws `DefinitionFaults`. */
  static async open(directory: string, log: Log, limits: PoolLimits = machineLimits()): Promise<ProjectProcesses> {
    const pool = new ProcessPool(directory, log, limits);
    return new ProjectProcesses(pool, await pool.open());
  }

  private constructor(pool: ProcessPool, { manifest, files, missing, variablesRead, hasProvider }: LoadedProject) {
    this.#pool = pool;
    this.manifest = manifest;
    this.files = files;
    this.missing = missing;
    this.variablesRead = variablesRead;
    this.#hasProvider = hasProvider;
  }

  keepWarm(): void {
    this.#pool.keepWarm();
  }

  /** Resolves once the nodes under way have ended, and their processes too. */
  close(): Promise<void> {
    return this.#pool.close();
  }

  runNode(task: string, spec: NodeSpec, job: NodeJob, services: NodeServices): Promise<NodeOutcome> {
    const name = `${task}/${spec.name}`;
    return this.#perform(name, this.#placementOf(name, spec, job), { task, job }, job.timeLeftMs, services);
  }

  async deliver(channel: ChannelSpec, message: Message): Promise<Sent> {
    const { deliver, isBuiltIn } = await import("../../operations/notices/deliver.ts");
    // The built-in kinds of channel need none of the project's code but its secrets provider. Without one, their
    // notices go out even if that code is broken.
    if (isBuiltIn(channel) && !this.#hasProvider) return deliver(channel, message);
    // It gets a process of its own, so that a node's crash cannot cause a message to be sent twice.
    const outcome = await this.#perform(channel.name, "alone", { channel, message }, DELIVERY_MS, memoryServices());
    if (outcome.status === "succeeded") return (outcome.output ?? {}) as Sent;
    if (outcome.status !== "failed") throw new DeliveryError(`Channel "${channel.name}": its process was stopped.`);
    throw new DeliveryError(outcome.error.message, outcome.retry ? outcome.retry.afterMs : undefined);
  }

  #placementOf(name: string, { isolate, idempotent }: NodeSpec, { isSuspect }: NodeJob): Placement {
    if (isolate) return isolate;
    if (this.#culprits.has(name)) return "apart";
    return idempotent && !isSuspect ? "shared" : "alone";
  }

  async #perform(
    name: string,
    placement: Placement,
    work: Work,
    timeLeftMs: number | null,
    services: NodeServices,
  ): Promise<NodeOutcome> {
    try {
      const ending = await this.#pool.run(placement, services.signal, (process) =>
        process.run(work, timeLeftMs, services, [...this.#secretNames]),
      );
      if (!ending) return { status: "stopped" };
      if ("done" in ending) for (const secretName of ending.done.secretNames) this.#secretNames.add(secretName);
      const { outcome, note, isCulprit } = verdictOf(ending, { timeLeftMs }, services.signal.aborted);
      if (note) services.log(outcome.status === "failed" ? "error" : "warn", note);
      if (isCulprit) this.#culprits.add(name);
      return outcome;
    } catch (error) {
      const message = `No process could be started for it: ${messageOf(error)}`;
      services.log("error", message);
      return { status: "failed", error: { message, timedOut: false } };
    }
  }
}
