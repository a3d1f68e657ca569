// Virtual time. It stands in for Temporal and the workers, and leaves every decision to the rules.

import { getHeapStatistics } from "node:v8";
import { advanceBackfill } from "../rules/actions/backfill.ts";
import { checkDeadlines } from "../rules/alerts/deadlines.ts";
import { checkDurations } from "../rules/alerts/slow.ts";
import type { Catalog, Project, Schedule, Trigger } from "../rules/catalog/catalog.ts";
import { projectNamed } from "../rules/catalog/lookup.ts";
import { applyDeploy } from "../rules/deploy/deploy.ts";
import { emptyCatalog, redeploy, withMembers } from "../rules/deploy/redeploy.ts";
import { Ledger } from "../rules/ledger/ledger.ts";
import type { Backfill, Run } from "../rules/ledger/records.ts";
import type { Manifest } from "../rules/manifest.ts";
import { closeRun } from "../rules/nodes/step.ts";
import { type MemberUpdate, updatedMembers } from "../rules/partitions/members.ts";
import { Refusal } from "../rules/refusal.ts";
import { admit } from "../rules/runs/admission.ts";
import { dueAt } from "../rules/runs/due.ts";
import { endRun } from "../rules/runs/end.ts";
import { judgeGroup } from "../rules/triggers/judge.ts";
import { enforceLimits, timeOut } from "../rules/triggers/limits.ts";
import { tick } from "../rules/triggers/tick.ts";
import { Agenda } from "./agenda.ts";
import { Behaviours } from "./behaviours.ts";
import type { Durations } from "./durations.ts";

const NEVER = Number.POSITIVE_INFINITY;
const INSTANTS_BETWEEN_CHECKS = 32;
const FULLEST_HEAP = 0.8;
/** The heap's limit includes this much that holds only new objects, and so no runs. */
const YOUNG_HEAP_BYTES = 48 * 2 ** 20;

export class Simulator {
  readonly ledger: Ledger;
  readonly behaviours = new Behaviours();
  /** When the project was first deployed. */
  readonly from: number;
  readonly #name: string;
  #working = true;
  #durations: Durations = new Map();
  #ends = new Agenda<{ run: Run; how: "succeeds" | "fails" | "times out" }>();
  #ticks = new Agenda<Schedule>();
  /** The triggers that must be judged, in the order of their rank. */
  #judgments = new Agenda<Trigger>();
  readonly #backfills = new Set<Backfill>();

  constructor(manifest: Manifest, from: number, durations?: Durations) {
    this.ledger = new Ledger(emptyCatalog(), from);
    this.from = from;
    this.#name = manifest.project;
    this.deploy(manifest, durations);
  }

  get project(): Project {
    return projectNamed(this.ledger.catalog, this.#name);
  }

  deploy(manifest: Manifest, durations: Durations = new Map()): void {
    if (manifest.project !== this.#name)
      throw new Refusal("invalid", `The simulation is of project "${this.#name}", not "${manifest.project}".`);
    const { ledger } = this;
    const after = redeploy(ledger.catalog, withoutPolls(manifest), { now: ledger.now, firing: true });
    this.#durations = durations;
    this.#switchTo(after);
  }

  updateMembers(update: MemberUpdate): void {
    const { members } = updatedMembers(this.project.deployment, update, this.ledger.now);
    this.#switchTo(withMembers(this.ledger.catalog, this.project, members));
  }

  #switchTo(after: Catalog): void {
    applyDeploy(this.ledger, after, this.#name);
    this.#ticks = new Agenda();
    for (const schedule of this.project.schedules.values()) this.#awaitTick(schedule);
    // Judgments that are owed may name triggers of the catalog that was replaced.
    this.#takeEffects();
    this.#judgments = new Agenda();
    for (const trigger of after.triggers.values())
      if (!trigger.partition) this.#judgments.add(trigger.rank, trigger.base);
  }

  /** Nothing ticks, is judged or ends until it starts again. */
  stopWorker(): void {
    this.#working = false;
    this.#ends = new Agenda();
  }

  /** The runs that were under way begin again, as nodes do whose worker is lost. */
  startWorker(): void {
    if (this.#working) return;
    this.#takeEffects();
    this.#working = true;
    for (const { id } of this.ledger.catalog.tasks.values()) {
      for (const run of this.ledger.runs.by.stage.list(id, "running"))
        this.ledger.effects.push({ kind: run.details.stop ? "stop" : "start", run });
    }
  }

  /** Simulates all that comes before an instant, and stops the clock at it. */
  playBefore(instant: number): void {
    const { ledger } = this;
    for (let instants = 1; ledger.now < instant; instants++) {
      if (instants % INSTANTS_BETWEEN_CHECKS === 0) refuseIfOutOfMemory(ledger.now);
      this.finishInstant();
      ledger.now = Math.min(instant, this.#working ? this.#nextDue() : NEVER);
    }
  }

  /** Ends the runs that are due to end. At each instant this comes before the scenario's steps. */
  endRuns(): void {
    const { ledger } = this;
    this.#takeEffects();
    while (this.#ends.first <= ledger.now) {
      for (const { run, how } of this.#ends.take()) {
        if (run.stage !== "running" || !ledger.catalog.tasks.has(run.taskId)) continue;
        if (how === "times out") timeOut(ledger, run);
        else if (how === "fails") endRun(ledger, run, "failed", "The simulation made it fail.");
        else endRun(ledger, run, "succeeded", null);
      }
      this.#takeEffects();
    }
  }

  /** Simulates whatever is left of the present instant. */
  finishInstant(): void {
    const { ledger } = this;
    if (!this.#working) return admit(ledger);
    do {
      this.endRuns();
      this.#tick();
      do {
        // Ahead of judgments, so that a rerun downstream finds the backfill's next period under way.
        this.#advanceBackfills();
        this.#judge();
        enforceLimits(ledger, this.#name);
      } while (this.#takeEffects() || this.#nextLimit() <= ledger.now);
      admit(ledger);
      this.#takeEffects();
    } while (this.#judgments.first !== NEVER || this.#backfills.size > 0 || this.#ends.first <= ledger.now);
    while (this.#nextDeadlineCheck() <= ledger.now) checkDeadlines(ledger, this.#name);
    while (this.#nextDurationCheck() <= ledger.now) checkDurations(ledger, this.#name);
  }

  #nextDue(): number {
    return Math.min(
      this.#ends.first,
      this.#ticks.first,
      this.#nextLimit(),
      this.#nextDeadlineCheck(),
      this.#nextDurationCheck(),
    );
  }

  #nextLimit(): number {
    return this.ledger.runs.by.limit.find(this.#name)?.limitAt ?? NEVER;
  }

  #nextDeadlineCheck(): number {
    return this.ledger.deadlines.by.due.find(this.#name)?.checkAt ?? NEVER;
  }

  #nextDurationCheck(): number {
    return this.ledger.durationWatches.by.due.find(this.#name)?.checkAt ?? NEVER;
  }

  #tick(): void {
    while (this.#ticks.first <= this.ledger.now) {
      for (const schedule of this.#ticks.take()) {
        tick(this.ledger, this.project, schedule);
        this.#awaitTick(schedule);
      }
    }
  }

  #awaitTick(schedule: Schedule): void {
    const nextAt = this.ledger.cursors.by.schedule.find(schedule.spec.name, this.#name)?.nextAt ?? null;
    if (nextAt !== null) this.#ticks.add(nextAt, schedule);
  }

  #judge(): void {
    for (this.#takeEffects(); this.#judgments.first !== NEVER; this.#takeEffects()) {
      for (const trigger of this.#judgments.take()) while (judgeGroup(this.ledger, trigger).more);
    }
  }

  #advanceBackfills(): void {
    for (const backfill of this.#backfills) {
      this.#backfills.delete(backfill);
      advanceBackfill(this.ledger, backfill);
    }
  }

  /** Says whether there were any. */
  #takeEffects(): boolean {
    const { ledger } = this;
    if (ledger.effects.length === 0) return false;
    // Closing a run adds effects; iteration reaches those too.
    for (const effect of ledger.effects) {
      if (effect.kind === "judge") this.#judgments.add(effect.trigger.rank, effect.trigger);
      else if (effect.kind === "backfill") this.#backfills.add(effect.backfill);
      else if (!this.#working) continue;
      else if (effect.kind === "start") this.#begin(effect.run);
      else if (effect.kind === "stop") closeRun(ledger, effect.run, "It was stopped.");
    }
    ledger.effects = [];
    return true;
  }

  #begin(run: Run): void {
    const { now } = this.ledger;
    const task = this.ledger.taskOf(run);
    const endsAt = this.#durations.get(task.name)?.(now, { dueAt: dueAt(task, run), timeZone: task.cadence.timeZone });
    const { takesMs, fails } = this.behaviours.of(task, run, endsAt === undefined ? undefined : endsAt - now);
    if (run.limitAt !== null && run.limitAt < now + takesMs)
      this.#ends.add(Math.max(now, run.limitAt), { run, how: "times out" });
    else this.#ends.add(now + takesMs, { run, how: fails ? "fails" : "succeeds" });
  }
}

/** A simulation keeps every run in memory. Fail with advice before the heap is full, since Node.js would just crash. */
function refuseIfOutOfMemory(now: number): void {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used < (limit - YOUNG_HEAP_BYTES) * FULLEST_HEAP) return;
  throw new Refusal("too-large", `The simulation had filled its memory by ${new Date(now).toISOString()}.`, {
    fix: "Simulate a shorter time, or raise the limit with NODE_OPTIONS=--max-old-space-size=MEGABYTES.",
  });
}

/** Polls and lists are user code, so their tasks would only add runs that find nothing. */
function withoutPolls(manifest: Manifest): Manifest {
  const polls = new Set(manifest.tasks.filter((task) => task.polls !== null || task.lists).map(({ name }) => name));
  return {
    ...manifest,
    tasks: manifest.tasks.filter(({ name }) => !polls.has(name)),
    triggers: manifest.triggers.filter(({ name, plan }) => plan !== null || !polls.has(name)),
  };
}
