// Why a period has not run, from the same rules that decide whether it does, followed to the root causes.

import { blockedPeriods } from "../actions/backfill.ts";
import type { Event, Task, Trigger } from "../catalog/catalog.ts";
import { nameFrom, nameInCommand, projectNamed } from "../catalog/lookup.ts";
import { expiryOf, settingsOf } from "../catalog/settings.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { isAsking } from "../nodes/answer.ts";
import { graphOf } from "../nodes/graph.ts";
import { labelOf, partitionField } from "../partitions/partition.ts";
import { hasDimensions } from "../partitions/select.ts";
import { horizonOver } from "../retention/horizon.ts";
import { runAhead } from "../runs/admission.ts";
import { periodOfRun } from "../runs/period.ts";
import { holdersOf, ownerOfPool, ownPoolOf, slotsOf } from "../runs/pools.ts";
import { unmetPrevious } from "../runs/queue.ts";
import { failedInQueue } from "../runs/shared-period.ts";
import type { Period } from "../time/period.ts";
import { examine, type Finding, type Verdict } from "../triggers/inputs.ts";
import { verdictFor, viewpointOf } from "../triggers/judge.ts";
import { triggerWithInputs } from "../triggers/rerun.ts";
import { findingInWords, findingsInWords } from "../triggers/words.ts";
import { partitionsByState } from "./partitions.ts";
import { failedPoll } from "./polls.ts";
import type { Explanation, Reason, ReasonCode } from "./reason.ts";
import { countsInWords } from "./states.ts";
import { chiefWait, waitInWords } from "./waits.ts";

const MAX_CAUSES = 10;
const MAX_REASONS = 300;

type Answer = [code: ReasonCode, sentence: string, fix?: string | null, causes?: (() => Reason)[]];

/** `run` is one of the period's runs; by default, a queue's failure or else its state. */
export function explain(ledger: Ledger, task: Task, period: Period, most = MAX_REASONS, run?: Run): Explanation {
  const explainer = new Explainer(ledger, task.project, most);
  const subject = run ?? failedInQueue(ledger, task, period.key);
  return { reason: explainer.ofTask(task, period, subject), rootCauses: explainer.roots };
}

/** The trigger's verdict as a judgment made now would have it. */
export function verdictNow(ledger: Ledger, trigger: Trigger, period: Period, waived?: readonly string[]): Verdict {
  const judgment = ledger.judgments.by.period.find(trigger.id, period.key);
  const view = { ...viewpointOf(judgment, ledger.now), waived };
  return judgment ? verdictFor(ledger, trigger, judgment, view) : examine(ledger, trigger, period, view);
}

const instant = (at: number): string => new Date(at).toISOString().replace(".000Z", "Z");

function addMember({ spec }: Task | Event): string {
  return `tidegate members ${spec.per?.[0]} --add VALUE`;
}

function subjectOf(kind: "task" | "event", subject: Task | Event): Reason["subject"] {
  return { kind, project: subject.project, name: subject.name, ...partitionField(subject) };
}

class Explainer {
  readonly roots: Reason[] = [];
  readonly #ledger: Ledger;
  readonly #project: string;
  readonly #seen = new Map<string, Reason>();
  #left: number;

  constructor(ledger: Ledger, project: string, most: number) {
    this.#ledger = ledger;
    this.#project = project;
    this.#left = most;
  }

  ofTask(task: Task, period: Period, run = this.#ledger.stateOf(task.id, period.key)): Reason {
    const key = `${task.id} ${period.key} ${run?.number}`;
    const seen = this.#seen.get(key);
    if (seen) return { ...seen, because: [], omitted: seen.because.length + seen.omitted };
    const [code, sentence, fix = null, causes = []] =
      this.#ofBackfill(task, period, run) ?? (run ? this.#ofRun(task, run) : this.#ofNoRun(task, period));
    const reason: Reason = {
      code,
      subject: subjectOf("task", task),
      period: period.key,
      runId: run ? runId(run) : null,
      status: run?.status ?? (code === "paused" ? code : null),
      summary: `${nameFrom(this.#project, task)} ${period.key} ${sentence}`,
      fix,
      because: [],
      omitted: 0,
      ...(code === "running" && run && { awaitedWorkers: this.#awaitedWorkers(task, run) }),
    };
    this.#seen.set(key, reason);
    this.#left--;
    for (const cause of causes) {
      if (this.#left > 0 && reason.because.length < MAX_CAUSES) reason.because.push(cause());
      else reason.omitted++;
    }
    // A pause must be lifted whatever else the period waits for.
    if (reason.because.length === 0 || code === "paused") this.roots.push(reason);
    return reason;
  }

  #command(verb: string, subject: Task | Event, period: string): string {
    return `tidegate ${verb} ${nameInCommand(this.#ledger.catalog, subject)} --period ${period}`;
  }

  /** Without this, the fix would be to start what a backfill is about to. */
  #ofBackfill(task: Task, period: Period, run: Run | undefined): Answer | undefined {
    const ledger = this.#ledger;
    if (run && (run.stage !== null || run.status === "succeeded")) return undefined;
    const backfill = ledger.backfills.by.running
      .list(task.id)
      .find(({ leftFrom, leftTo }) => period.start >= leftFrom && period.start < leftTo);
    if (!backfill || !task.timeline.find(period.key)) return undefined;
    if (!backfill.force && blockedPeriods(ledger, task, [period]).size > 0) return undefined;
    const before = run ? `${run.status === "failed" ? "failed" : `was ${run.status}`}, and ` : "";
    const ahead = backfill.underWay.flatMap((id) => ledger.run(id) ?? []);
    const causes = ahead.map((other) => (): Reason => this.ofTask(task, periodOfRun(other), other));
    const wait = ahead.length === 0 ? ", which waits for the backfill of an input" : "";
    return ["backfill", `${before}waits for its turn in backfill ${backfill.id}${wait}.`, null, causes];
  }

  #ofRun(task: Task, run: Run): Answer {
    const period = periodOfRun(run);
    const retry = this.#command("retry", task, run.period);
    const because = run.reason ? `: ${run.reason}` : ".";
    switch (run.status) {
      case "succeeded":
        return [
          "succeeded",
          `succeeded${run.stale ? ", but is stale: an input has since been replaced, added or taken away." : because}`,
          run.stale ? retry : null,
        ];
      case "failed":
      case "terminated":
      case "skipped": {
        const trigger =
          run.startedAt === null && run.generation === null ? triggerWithInputs(task, run.triggerId) : undefined;
        const verdict = trigger && verdictNow(this.#ledger, trigger, period);
        const causes = verdict && verdict.standing !== "met" ? this.#causes(verdict.findings, period) : [];
        return [run.status, `${run.status === "failed" ? "failed" : `was ${run.status}`}${because}`, retry, causes];
      }
      case "paused":
        return ["paused", `is paused${because}`, this.#command("resume", task, run.period)];
      case "queued":
        return this.#ofQueued(task, run);
      case "running":
        return this.#ofRunning(run);
      case "waiting": {
        const previous = run.stage === "previous" ? unmetPrevious(this.#ledger, task, run) : undefined;
        if (previous) {
          return [
            "previous",
            `waits for its previous period, ${previous.key}, to succeed.`,
            this.#command("run", task, run.period),
            [() => this.ofTask(task, previous)],
          ];
        }
        return this.#ofTrigger(task, period, triggerWithInputs(task, run.triggerId), run);
      }
    }
  }

  #ofQueued(task: Task, run: Run): Answer {
    const ledger = this.#ledger;
    const behind = (other: Run) => (): Reason => this.ofTask(ledger.taskOf(other), periodOfRun(other), other);
    const ahead = runAhead(ledger, run);
    if (ahead)
      return [
        "queued-behind",
        `is queued behind ${labelOf(ledger.taskOf(ahead))} ${ahead.period}, which is ${ahead.status}.`,
        null,
        [behind(ahead)],
      ];
    const pool = run.pool ?? ownPoolOf(task) ?? task.spec.pool ?? "";
    const holders = holdersOf(ledger, run.project, pool);
    const place = ownerOfPool(ledger, pool) ? "its task's concurrency" : `pool "${pool}"`;
    return [
      "pool-full",
      `is queued for ${place}, where ${holders.length} of ${slotsOf(ledger, run.project, pool)} slots are taken.`,
      null,
      holders.map(behind),
    ];
  }

  #ofRunning(run: Run): Answer {
    const ledger = this.#ledger;
    const { stop, cleanUp } = run.details;
    if (stop && !cleanUp) return ["running", `is stopping: ${stop.reason}`];
    if (cleanUp && cleanUp.startsAt > ledger.now)
      return ["running", `cleans up at ${instant(cleanUp.startsAt)}, once its nodes have had time to stop.`];
    const nodes = ledger.nodes.by.unfinished.list(runId(run), "", 100);
    const waiting = chiefWait(nodes, ledger.now);
    if (waiting) {
      const sentence = waitInWords(waiting, nodes, instant);
      if (!isAsking(waiting)) return ["node-waiting", sentence];
      const node = nodes.filter(isAsking).length > 1 ? ` --node ${waiting.name}` : "";
      return ["approval", sentence, this.#command("approve", ledger.taskOf(run), run.period) + node];
    }
    for (const { name, status, reason, readyAt, invoked, attempts, wait } of nodes) {
      const child = invoked === null ? undefined : ledger.run(invoked);
      if (child?.stage) {
        return [
          "invoking",
          `is running, and node "${name}" waits for a run that it invoked.`,
          null,
          [() => this.ofTask(ledger.taskOf(child), periodOfRun(child), child)],
        ];
      }
      if (status === "ready" && !wait && (readyAt ?? 0) > ledger.now) {
        return [
          "retrying",
          `is running. Node "${name}" is tried again at ${instant(readyAt as number)}, after: ${reason}`,
        ];
      }
      if (reason !== null && invoked === null && reason !== attempts.at(-1)?.error) {
        return ["no-code", `is running, but node "${name}" has not started. ${reason}`, "tidegate worker"];
      }
    }
    const [first] = nodes;
    if (first && nodes.every(({ status }) => status === "ready"))
      return ["running", `has started, and node "${first.name}" waits for a worker.`];
    const busy = nodes.filter(({ status }) => status === "running").map(({ name }) => `"${name}"`);
    if (cleanUp && cleanUp.outcome.reason !== null)
      return ["running", `is cleaning up with node ${busy.slice(0, 5).join(", ")}, after: ${cleanUp.outcome.reason}`];
    return [
      "running",
      `is running${busy.length > 0 ? ` node ${busy.slice(0, 5).join(", ")}` : ""}, since ${instant(run.startedAt as number)}.`,
    ];
  }

  #awaitedWorkers(task: Task, run: Run): (string | null)[] {
    const { nodes } = graphOf(task.spec);
    const unfinished = this.#ledger.nodes.by.unfinished
      .list(runId(run), "", 100)
      .filter(({ status, wait, readyAt }) => status === "ready" && !(wait && (readyAt ?? 0) > this.#ledger.now));
    return [
      ...new Set(unfinished.map(({ name }) => nodes.get(name)?.resourceGroup ?? run.details.resourceGroup ?? null)),
    ];
  }

  #ofNoRun(task: Task, period: Period): Answer {
    if (hasDimensions(task) && task.timeline.find(period.key)) return this.#ofPartitions(task, period);
    const answer = this.#ofNotStarted(task, period);
    if (!this.#ledger.taskOverrides.by.task.find(task.id)?.heldPeriods.includes(period.key)) return answer;
    const [, sentence, , causes] = answer;
    return ["paused", `is paused, and ${sentence}`, this.#command("resume", task, period.key), causes];
  }

  #ofPartitions(task: Task, period: Period): Answer {
    const states = partitionsByState(this.#ledger, task, period.key);
    if (states.length === 0)
      return ["no-members", `has no partition: no member of ${task.spec.per?.join(" and ")} counts.`, addMember(task)];
    const counts = countsInWords({ counts: states.map(({ state, tasks }) => ({ state, count: tasks.length })) });
    const open = states.flatMap(({ state, tasks }) => (state === "succeeded" ? [] : tasks));
    if (open.length === 0) return ["succeeded", `succeeded in every partition: ${counts}.`];
    return [
      "partitions",
      `has these partitions: ${counts}.`,
      null,
      open.map((each) => () => this.ofTask(each, period)),
    ];
  }

  #ofNotStarted(task: Task, period: Period): Answer {
    const run = this.#command("run", task, period.key);
    if (!task.timeline.find(period.key))
      return ["not-expected", `is not expected: ${task.timeline.whyNot(period.key)}.`, run];
    const own = task.triggers.filter(({ timeline }) => timeline.find(period.key));
    const trigger = own.find(({ inputs }) => inputs.length === 0) ?? own[0];
    if (!trigger) return ["no-trigger", "has not run: no trigger starts it.", `${run} --downstream waiting`];
    const [source] = trigger.sources;
    if (trigger.queue && source?.task) {
      const { task: followed, name, input } = source;
      const ended = input.on === "always" ? "ended" : input.on;
      const cause = (): Reason => this.ofTask(followed, period, failedInQueue(this.#ledger, followed, period.key));
      return ["inputs", `has not run: no run of ${name} for that minute has ${ended}.`, null, [cause]];
    }
    if (trigger.queue)
      return ["event-missing", `has not run: event ${trigger.sources[0]?.name} did not come in that minute.`];
    return this.#ofTrigger(task, period, trigger, undefined);
  }

  #ofTrigger(task: Task, period: Period, trigger: Trigger | undefined, run: Run | undefined): Answer {
    const ledger = this.#ledger;
    const start = this.#command("run", task, period.key);
    const startAndWake = `${start} --downstream waiting`;
    if (!trigger) return ["no-trigger", "waits, but no trigger starts it.", start];
    const judgment = ledger.judgments.by.period.find(trigger.id, period.key);
    if (!run && judgment?.state !== "open" && horizonOver(ledger, task, period))
      return ["before-first-deploy", "is older than the runs that are kept, so it does not fire again.", start];
    const dueAt = trigger.timeline.find(period.key)?.at ?? period.start;
    const held =
      settingsOf(ledger, task).mode === "paused" ||
      (run && (run.details.hold || ledger.taskOverrides.by.task.find(task.id)?.heldPeriods.includes(period.key)));
    const pause = held ? " It will then be paused." : "";

    if (trigger.timetable && (judgment?.tickAt ?? null) === null) {
      if (!projectNamed(ledger.catalog, task.project).deployment.firing) {
        return [
          "schedules-off",
          `is scheduled for ${instant(dueAt)}, but schedules do not fire without \`dev --schedules\`.`,
          startAndWake,
        ];
      }
      if (dueAt > ledger.now) return ["not-due", `is not due until ${instant(dueAt)}.${pause}`];
      const owed = trigger.spec.on.some(
        (name) => (ledger.cursors.by.schedule.find(name, task.project)?.nextAt ?? Number.POSITIVE_INFINITY) <= dueAt,
      );
      if (owed)
        return ["tick-owed", `fell due at ${instant(dueAt)}, but no worker has taken its tick.`, "tidegate worker"];
      const backfill = `tidegate backfill ${nameInCommand(ledger.catalog, task)} --from ${period.key} --through ${period.key} --downstream waiting`;
      const before = task.partition && dueAt >= task.since ? "its member was added" : "its schedule was deployed";
      return ["before-first-deploy", `fell due at ${instant(dueAt)}, before ${before}.`, backfill];
    }

    if (!run && judgment?.state === "settled")
      return ["before-first-deploy", `has no run: "${trigger.name}" settled that period without it.`, startAndWake];
    const verdict = verdictNow(ledger, trigger, period, run?.details.waived);
    if (verdict.standing !== "met") {
      const unmet = findingsInWords(verdict.findings, period);
      return [
        "inputs",
        `waits for ${trigger.spec.join === "any" ? "one of " : ""}its inputs: ${unmet}.${pause}`,
        start,
        this.#causes(verdict.findings, period),
      ];
    }
    if (ledger.wakes.by.trigger.find(trigger.id))
      return ["tick-owed", "has its inputs, and a worker is yet to judge them.", "tidegate worker"];
    return [
      "not-woken",
      'has its inputs, but none of them woke it: they came before it was deployed, or ran with downstream "none".',
      run ? start : startAndWake,
    ];
  }

  #causes(findings: Finding[], period: Period): (() => Reason)[] {
    // What has gone wrong comes before what is merely not done yet.
    const urgency = ({ state }: Finding): number => Number(state === "missing" || state === "under way");
    return findings
      .toSorted((a, b) => urgency(a) - urgency(b))
      .map((finding) => () => this.#ofFinding(finding, period));
  }

  #ofFinding(finding: Finding, waiting: Period): Reason {
    const { source, period, state, fact } = finding;
    if (source.task && period && state !== "used") return this.ofTask(source.task, period);
    const subject = source.task ?? source.event;
    const codes = {
      expired: "event-expired",
      revoked: "event-revoked",
      used: "input-used",
      absent: "input-absent",
      "no members": "no-members",
    } as const;
    const code = state in codes ? codes[state as keyof typeof codes] : source.task ? "no-trigger" : "event-missing";
    const expiry =
      state === "expired" && source.event && fact && "receivedAt" in fact
        ? ` at ${instant(expiryOf(this.#ledger, source.event, fact))}`
        : "";
    const reason: Reason = {
      code,
      subject: subjectOf(source.task ? "task" : "event", subject),
      period: period?.key ?? null,
      runId: null,
      status: null,
      summary: `${findingInWords(finding, waiting)}${expiry}.`,
      fix:
        state === "no members"
          ? addMember(subject)
          : source.event && state !== "used"
            ? this.#command("event send", subject, period?.key ?? waiting.key) +
              (source.event.spec.payload ? " --payload JSON" : "")
            : null,
      because: [],
      omitted: 0,
    };
    this.#left--;
    const poll = code === "event-missing" && source.event && failedPoll(this.#ledger, source.event);
    if (poll) reason.because.push(this.ofTask(this.#ledger.taskOf(poll), periodOfRun(poll), poll));
    else if (!this.roots.some(({ summary }) => summary === reason.summary)) this.roots.push(reason);
    return reason;
  }
}
