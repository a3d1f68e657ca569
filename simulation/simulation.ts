// Virtual time for a project's own tests, by handle.

import { compile } from "../definitions/compile/compile.ts";
import type { ConfigHandle, ConfigOptions } from "../definitions/declare/config.ts";
import type { EventHandle, TaskHandle } from "../definitions/declare/handles.ts";
import type { DimensionHandle } from "../definitions/declare/partition.ts";
import { brokenRule, FOR_PLAIN_WORDS, inWords } from "../definitions/options/rule-words.ts";
import type { Held } from "../rules/actions/pause.ts";
import type { Task } from "../rules/catalog/catalog.ts";
import { periodNamed } from "../rules/catalog/lookup.ts";
import type { Downstream } from "../rules/ledger/records.ts";
import { type Duration, readDuration } from "../rules/manifest/duration.ts";
import type { Json, NoticeKind } from "../rules/manifest.ts";
import { type GivenPartition, hasMembers, partitionNamed, readPartition } from "../rules/partitions/select.ts";
import { Refusal } from "../rules/refusal.ts";
import { readInstant } from "../rules/time/instant.ts";
import { explain } from "../rules/why/explain.ts";
import type { Explanation } from "../rules/why/reason.ts";
import { act } from "./act.ts";
import { declaredDurations } from "./durations.ts";
import { findTask } from "./names.ts";
import { type SimulatedRun, simulatedRun } from "./report.ts";
import type { Action } from "./scenario.ts";
import { Simulator } from "./simulator.ts";

/** Handles, arrays of them, or whole modules from `import * as`. What they refer to is included. */
export type Declarations = readonly unknown[] | Record<string, unknown>;
export type AnyTask = TaskHandle<unknown, never>;
/** A `Date`, or ISO 8601 text, which is UTC unless it has an offset. */
export type Instant = Date | string;

/** What `simulate` takes. */
export interface SimulationOptions {
  /** When the project is first deployed. */
  from: Instant;
  config?: ConfigHandle | ConfigOptions;
}

/** For a task or an event with `per`. An action without it takes all partitions. */
type OfPartition = { partition?: GivenPartition };

/** A notice that a simulation would have sent. */
export interface SimulatedNotice {
  at: string;
  channel: string;
  kind: NoticeKind | "message";
  title: string;
  text: string;
}

/** Deploys declarations in virtual time. No node runs: a run takes a minute and succeeds, unless `behave` says otherwise. */
export function simulate(declarations: Declarations, options: SimulationOptions): Simulation {
  return new Simulation(declarations, options);
}

export function listOf(declarations: Declarations): unknown[] {
  const isModule = (value: unknown): value is object => Object.prototype.toString.call(value) === "[object Module]";
  return Object.values(declarations).map((value) => (isModule(value) ? Object.values(value) : value));
}

/** A project in virtual time. Move its clock, act on it as an operator would, and read its runs. */
export class Simulation {
  readonly #simulator: Simulator;
  readonly #config: SimulationOptions["config"];

  constructor(declarations: Declarations, { from, config }: SimulationOptions) {
    this.#config = config;
    const { manifest, tasks } = compile(listOf(declarations), { config });
    this.#simulator = new Simulator(manifest, instantOf(from), declaredDurations(tasks));
  }

  get now(): Date {
    return new Date(this.#simulator.ledger.now);
  }

  /** Simulates everything up to and including an instant. */
  advanceTo(instant: Instant): this {
    const to = instantOf(instant);
    if (to < this.now.getTime()) throw new Refusal("invalid", `Time cannot go back: it is ${this.now.toISOString()}.`);
    this.#simulator.playBefore(to);
    this.#simulator.finishInstant();
    return this;
  }

  advance(duration: Duration): this {
    return this.advanceTo(new Date(this.now.getTime() + millisecondsOf(duration)));
  }

  /** How the task's runs go that start from now on. Without `period` or `number`, all of them. The last match wins. */
  behave(
    task: AnyTask,
    how: OfPartition & { period?: string; number?: number; takes?: Duration; fails?: boolean },
  ): this {
    this.#simulator.behaviours.add(this.#task(task), { ...how, takes: how.takes && millisecondsOf(how.takes) });
    return this;
  }

  send<Sent>(
    event: EventHandle<unknown, Sent>,
    occurrence: OfPartition & { period?: string; payload?: NoInfer<Sent> } = {},
  ): this {
    const { period, partition, payload } = occurrence;
    const [issue] =
      payload === undefined ? [] : (event.payloadSchema?.safeParse(payload, FOR_PLAIN_WORDS).error?.issues ?? []);
    if (issue) throw new Refusal("invalid", `Event "${event.name}": ${inWords(brokenRule(issue, ["payload"]))}.`);
    return this.#act({ event: nameOf(event), period, partition, payload: payload as Json });
  }

  run(
    task: AnyTask,
    period: string,
    options: OfPartition & { downstream?: Downstream; checkInputs?: boolean; aside?: boolean } = {},
  ): this {
    return this.#act({ ...options, run: nameOf(task), period });
  }

  retry(task: AnyTask, period: string, options: OfPartition & { downstream?: Downstream; force?: boolean } = {}): this {
    return this.#act({ ...options, retry: nameOf(task), period });
  }

  backfill(task: AnyTask, options: Omit<Extract<Action, { backfill: string }>, "backfill">): this {
    return this.#act({ ...options, backfill: nameOf(task) });
  }

  /** The task, or one of its periods. */
  pause(task: AnyTask, options: OfPartition & { period?: string } = {}): this {
    return this.#act({ ...options, pause: nameOf(task) });
  }

  resume(task: AnyTask, options: OfPartition & { period?: string; held?: Held } = {}): this {
    return this.#act({ ...options, resume: nameOf(task) });
  }

  terminate(task: AnyTask, period: string, options: OfPartition = {}): this {
    return this.#act({ ...options, terminate: nameOf(task), period });
  }

  markSuccess(task: AnyTask, period: string, options: OfPartition & { downstream?: Downstream } = {}): this {
    return this.#act({ ...options, "mark-success": nameOf(task), period });
  }

  /** Adds, retires or dates a member, as the API does. Given an array, it does what a `list` that found those does. */
  members(
    dimension: DimensionHandle,
    change: string[] | { value: string; from?: string | null; through?: string | null },
  ): this {
    return this.#act({ members: dimension.name, ...(Array.isArray(change) ? { list: change } : change) });
  }

  /** Replaces the whole project. Faulty declarations throw, and change nothing. */
  deploy(declarations: Declarations, config = this.#config): this {
    const { manifest, tasks } = compile(listOf(declarations), { config });
    this.#simulator.deploy(manifest, declaredDurations(tasks));
    return this.advance("0s");
  }

  /** Begins an outage: nothing ticks, is judged or ends. Events and operators' actions are still accepted. */
  stopWorker(): this {
    return this.#act({ worker: "stop" });
  }

  /** Ends an outage. The runs that were under way begin again. */
  startWorker(): this {
    return this.#act({ worker: "start" });
  }

  /** By task, partition, period and number. */
  runs(task?: AnyTask, { partition }: OfPartition = {}): SimulatedRun[] {
    const { ledger } = this.#simulator;
    const found = task && this.#task(task);
    const members = readPartition(partition);
    return (found ? [found, ...found.partitions.values()] : [...ledger.catalog.tasks.values()])
      .filter((each) => hasMembers(each, members))
      .flatMap(({ id }) => ledger.runs.by.oldest.list(id))
      .map((run) => simulatedRun(this.#simulator, run));
  }

  why(task: AnyTask, period: string, { partition }: OfPartition = {}): Explanation {
    const found = partition ? partitionNamed(this.#task(task), partition) : this.#task(task);
    return explain(this.#simulator.ledger, found, periodNamed(found, period));
  }

  /** What would have been sent to channels, oldest first. */
  notices(): SimulatedNotice[] {
    return this.#simulator.ledger.appended.notices.map(({ createdAt, channel, kind, title, text }) => ({
      at: new Date(createdAt).toISOString(),
      channel,
      kind,
      title,
      text,
    }));
  }

  #task(task: AnyTask): Task {
    return findTask(this.#simulator.project, nameOf(task));
  }

  #act(action: Action): this {
    act(this.#simulator, action);
    return this.advance("0s");
  }
}

function nameOf({ project, name }: { project: string | null; name: string }): string {
  return project === null ? name : `${project}/${name}`;
}

function instantOf(instant: Instant): number {
  const ms = typeof instant === "string" ? readInstant(instant) : instant.getTime();
  if (ms !== undefined && !Number.isNaN(ms)) return ms;
  throw new Refusal("invalid", `"${instant}" is not an instant. Write one like "2027-03-01T08:00:00Z".`);
}

function millisecondsOf(duration: string): number {
  const ms = readDuration(duration);
  if (ms !== undefined) return ms;
  throw new Refusal("invalid", `"${duration}" is not a duration. Write one like "90s", "2m", "36h" or "7d".`);
}
