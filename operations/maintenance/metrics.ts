import { Gauge, Registry } from "prom-client";
import { STATUSES } from "../../rules/ledger/records.ts";
import { hasDimensions } from "../../rules/partitions/select.ts";
import { DAY } from "../../rules/time/days.ts";
import { MANY_ROUNDS, measure, RECENT_MINUTES } from "../../store/metrics.ts";
import { troubledChannels } from "../queries/channel-troubles.ts";
import { latePeriods } from "../queries/late.ts";
import type { Services } from "../runtime/services.ts";

const FIRST_END = STATUSES.indexOf("succeeded");

/** The whole installation's metrics, in Prometheus's text format. Every API process gives the same. */
export async function metrics(services: Services): Promise<{ text: string; contentType: string }> {
  const { store } = services;
  const catalog = await store.catalog();
  const { projects, tasks, triggers } = catalog;
  const live = [...tasks.values()].filter((task) => !task.removed && !task.absent && !hasDimensions(task));
  const [measured, channels, late] = await Promise.all([
    measure(store.sql),
    troubledChannels(store.sql, catalog),
    // This goes by the calendar and the runs, so it needs no worker to have checked a deadline.
    latePeriods({ services }, live, Date.now() - DAY, Date.now()),
  ]);
  const registry = new Registry();

  /** Each series starts at zero, so that an alert never has to tell "none" from "missing". */
  const gauge = (name: string, help: string, label?: string, values: readonly string[] = []): Gauge => {
    const labelNames = ["project", ...(label ? [label] : [])];
    const made = new Gauge({ name: `tidegate_${name}`, help, labelNames, registers: [registry] });
    for (const project of projects.keys()) {
      if (!label) made.set({ project }, 0);
      else for (const value of values) made.set({ project, [label]: value }, 0);
    }
    return made;
  };
  const lag = gauge("schedule_lag_seconds", "How long the oldest firing that has made no runs has been due.");
  const kinds = ["wake", "notice"];
  const outbox = gauge("outbox_size", "Judgments that are owed, and notices not yet sent.", "kind", kinds);
  const outboxAge = gauge("outbox_age_seconds", "The age of the oldest of those.", "kind", kinds);
  const depth = gauge("queue_depth", "Queued runs, by the pool in which they wait for a slot, if any.", "pool", [""]);
  const queueAge = gauge("queue_age_seconds", "How long the oldest queued run has been queued.");
  const workerDepth = gauge("worker_queue_depth", "Started runs that have a node which waits for a worker.");
  const workerAge = gauge("worker_queue_age_seconds", "How long the oldest of those nodes has waited.");
  const fullSlots = new Gauge({
    name: "tidegate_full_worker_slots",
    help: "The slots of workers that have none free, by what takes them.",
    labelNames: ["project", "resource_group", "task", "backfill"],
    registers: [registry],
  });
  const runs = gauge("runs", "Runs that have not ended.", "status", STATUSES.slice(0, FIRST_END));
  const help = `Runs that ended in the last ${RECENT_MINUTES} minutes.`;
  const ended = gauge("runs_ended_recently", help, "status", STATUSES.slice(FIRST_END));
  const missed = gauge("deadlines_missed", "Periods that are past their deadline, and have not succeeded.");
  const failing = gauge("notices_failing", "Notices that wait for a channel since an attempt failed.", "channel");
  const refusals = gauge("recipients_refused", "Recipients that a channel's service has refused.", "channel");
  const rounds = gauge(
    "load_rounds_max",
    `The most rounds of loading that a transaction took in the last ${RECENT_MINUTES} minutes, or 0 if under ${MANY_ROUNDS}.`,
  );

  for (const { task } of late.periods.filter((period) => period.missed)) missed.inc({ project: task.project });
  for (const [project, { deployment }] of projects) {
    for (const { name: channel } of deployment.channels) {
      failing.set({ project, channel }, 0);
      refusals.set({ project, channel }, 0);
    }
  }
  for (const { project, channel, unsent, refused } of channels) {
    failing.set({ project, channel }, unsent);
    refusals.set({ project, channel }, refused.length);
  }
  for (const { project, lag: seconds } of measured.schedules) lag.set({ project }, seconds);
  // Each row overwrites the age of the one before, so the oldest goes last.
  for (const { triggerId, count, age } of measured.wakes.toSorted((a, b) => a.age - b.age)) {
    const project = triggers.get(triggerId)?.project;
    if (project === undefined) continue;
    outbox.inc({ project, kind: "wake" }, count);
    outboxAge.set({ project, kind: "wake" }, age);
  }
  for (const { project, count, age } of measured.notices) {
    outbox.set({ project, kind: "notice" }, count);
    outboxAge.set({ project, kind: "notice" }, age);
  }
  for (const { project, status, pool, count, age } of measured.unfinished.toSorted(
    (a, b) => (a.age ?? 0) - (b.age ?? 0),
  )) {
    runs.inc({ project, status }, count);
    if (status !== "queued") continue;
    depth.set({ project, pool: pool ?? "" }, count);
    queueAge.set({ project }, age ?? 0);
  }
  for (const { project, count, age } of measured.awaitingWorker) {
    workerDepth.set({ project }, count);
    workerAge.set({ project }, age);
  }
  for (const { project, resourceGroup, taskId, backfill, slots } of measured.takenSlots) {
    const task = tasks.get(taskId)?.name ?? "";
    fullSlots.set({ project, resource_group: resourceGroup ?? "", task, backfill: String(backfill) }, slots);
  }
  for (const { project, status, count } of measured.ended) ended.set({ project, status }, count);
  for (const [project, { linked }] of projects) {
    const heldUpBy = measured.rounds.filter(({ lock }) => lock === null || linked.includes(lock));
    rounds.set({ project }, Math.max(0, ...heldUpBy.map((each) => each.rounds)));
  }
  return { text: await registry.metrics(), contentType: registry.contentType };
}
