// Tells the owners of tasks that cannot run because of another's run. Each channel hears of one root cause once.
import type { Input, Source, Task, Trigger } from "../catalog/catalog.ts";
import { nameFrom } from "../catalog/lookup.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { Expected } from "../periods/expected.ts";
import { waitingRun } from "../runs/create.ts";
import { periodOfRun } from "../runs/period.ts";
import { isRun } from "../runs/release.ts";
import type { Period } from "../time/period.ts";
import { failedInputs } from "../triggers/failed-inputs.ts";
import { examine, type Finding, standingOf } from "../triggers/inputs.ts";
import { triggerWithInputs } from "../triggers/rerun.ts";
import { type Affected, type Affection, byChannel, hasListeners, noticeOfAll, walkDownstream } from "./downstream.ts";
import { tellOfTrouble, wasTold } from "./incidents.ts";
import { listenersOf } from "./notices.ts";

/** A skip is traced back through at most this many tasks. */
const MAX_SKIPS_FOLLOWED = 20;

/** For each channel that listens for `blocked`, its tasks that this failed or terminated run holds up. */
export function heldUpBy(ledger: Ledger, run: Run): Affection[] {
  const task = ledger.taskOf(run);
  if (!task.dependants.some(({ trigger }) => hasListeners(ledger, trigger, "blocked"))) return [];
  if (ledger.stateOf(task.id, run.period) !== run) return [];
  // A run that gave up waiting for a failed input is not a root cause.
  if (run.queuedAt === null && failedInputs(ledger, task, [periodOfRun(run)]).size > 0) return [];
  const held = heldDownstream(ledger, [{ task, period: periodOfRun(run) }], run.downstream !== "none");
  return byChannel(ledger, [...held, ...heldOnLatest(ledger, task, run)], "blocked");
}

/** Tells the channels that have not yet heard of this root cause. */
export function tellOfBlocked(ledger: Ledger, root: Run, channels: Affection[], state = "blocked"): void {
  const task = ledger.taskOf(root);
  const how = root.status === "failed" ? "failed" : `was ${root.status}`;
  for (const each of channels) {
    if (wasTold(ledger, task, root.period, each)) continue;
    const cause = `${nameFrom(each.project, task)} ${root.period} ${how}`;
    const owner = task.spec.owner ? `\nIts owner is ${task.spec.owner}.` : "";
    const notice = noticeOfAll(
      ledger,
      each,
      "blocked",
      state,
      `${cause}${root.reason ? `: ${root.reason}` : "."}${owner}`,
    );
    const awaitsRecovery = each.affected.some((held) =>
      listenersOf(held.task, ["recovered"]).some(({ channel }) => channel === each.channel),
    );
    const aboutRoot = { title: `${notice.title}: ${cause}`, runId: runId(root), gathers: task.partition !== null };
    tellOfTrouble(ledger, task, root.period, { ...notice, ...aboutRoot }, awaitsRecovery);
  }
}

/**
 * A trigger's period has been skipped. If it gathers several periods or partitions, and a skipped one is the reason,
 * then much more is lost than was skipped, and its owners are told. A skip that only passes down a chain is routine.
 */
export function tellOfSkippedGather(ledger: Ledger, trigger: Trigger, period: Period): void {
  if (trigger.spec.match !== "period" || !hasListeners(ledger, trigger, "blocked")) return;
  const gathers = ({ link, input }: Source): boolean =>
    input.gathers.length > 0 || link.needs(period).periods.length > 1;
  if (!trigger.sources.some(gathers)) return;
  const first = lostInputs(ledger, trigger, period).find(({ source, state }) => state === "skipped" && gathers(source));
  const root = first && rootOfSkip(ledger, first.fact as Run);
  if (!root) return;
  const skipped = trigger.tasks
    .filter(({ id }) => ledger.stateOf(id, period.key)?.status === "skipped")
    .map((task) => ({ task, period }));
  const affected = [...skipped, ...heldDownstream(ledger, skipped, true)];
  tellOfBlocked(ledger, root, byChannel(ledger, affected, "blocked"), "skipped");
}

function lostInputs(ledger: Ledger, trigger: Trigger, period: Period): Finding[] {
  const { standing, findings } = examine(ledger, trigger, period, { asOf: ledger.now });
  return standing === "lost" ? findings : [];
}

/** The run that began a chain of skips. There is none if it began with a `.failed` input that did not fail. */
function rootOfSkip(ledger: Ledger, skipped: Run): Run | undefined {
  let run = skipped;
  for (let step = 0; step < MAX_SKIPS_FOLLOWED && run.queuedAt === null; step++) {
    const task = ledger.taskOf(run);
    const trigger = triggerWithInputs(task, run.triggerId);
    if (trigger?.spec.match !== "period") break;
    const lost = lostInputs(ledger, trigger, periodOfRun(run));
    if (lost.some(({ source }) => source.input.on === "failed")) return undefined;
    const upstream = lost.find(({ state }) => state === "skipped")?.fact;
    if (!upstream || !isRun(upstream)) return failedInputs(ledger, task, [periodOfRun(run)]).get(run.period) ?? run;
    run = upstream;
  }
  return run;
}

/** `wakes` says that the success of the roots would have woken what waits for them. */
function heldDownstream(ledger: Ledger, roots: Affected[], wakes: boolean): Affected[] {
  const held = new Set(roots.map(({ task, period }) => `${task.id} ${period.key}`));
  const isHeld = (task: Task, { key }: Period): boolean =>
    held.has(`${task.id} ${key}`) || ["failed", "terminated"].includes(ledger.stateOf(task.id, key)?.status ?? "");
  const holdsUp = (input: Input, period: Period): boolean =>
    needsSuccess(input) &&
    input.sources.some(({ task, link }) => task && link.needs(period).periods.some((each) => isHeld(task, each)));

  const from = roots.map(({ task, period }) => ({ dependants: task.dependants, period }));
  return walkDownstream(ledger, from, "blocked", ({ trigger, input }, period) => {
    if (!needsSuccess(input)) return undefined;
    if (trigger.spec.join === "any" && !trigger.inputs.every((each) => each === input || holdsUp(each, period)))
      return undefined;
    const tasks = trigger.tasks.filter((task) => isStillToRun(ledger, trigger, task, period, wakes));
    for (const { id } of tasks) held.add(`${id} ${period.key}`);
    return tasks;
  });
}

function isStillToRun(ledger: Ledger, trigger: Trigger, task: Task, period: Expected, wakes: boolean): boolean {
  const judgment = ledger.judgments.by.period.find(trigger.id, period.key);
  if (waitingRun(ledger, task, period.key)) return true;
  if (ledger.stateOf(task.id, period.key)) return false;
  if (judgment) return judgment.state === "open";
  // A schedule never fires for the time before it was deployed, nor does a run that wakes nobody.
  return trigger.timetable ? period.at >= task.since : wakes;
}

/** A `match: "latest"` trigger has no period that waits for this one. It is held up until a newer run succeeds. */
function heldOnLatest(ledger: Ledger, task: Task, run: Run): Affected[] {
  const waiting = task.dependants.filter(
    ({ trigger: { spec, inputs }, input }) =>
      spec.match === "latest" && needsSuccess(input) && (spec.join === "all" || inputs.length === 1),
  );
  if (waiting.length === 0 || ledger.runs.by.newest.find(task.id) !== run) return [];
  return waiting.flatMap(({ trigger }) => trigger.tasks.map((each) => ({ task: each, period: periodOfRun(run) })));
}

function needsSuccess({ on }: Input): boolean {
  return standingOf(on, "failed") !== "met";
}
