import { Gauge, Registry } from "prom-client";
import { STATUSES } from "../rules/ledger/records.ts";
import { measure, RECENT_MINUTES } from "../store/metrics.ts";
import type { Services } from "./services.ts";

const FIRST_END = STATUSES.indexOf("succeeded");

/** The whole installation's metrics, in Prometheus's text format. Every API process gives the same. */
export async function metrics({ store }: Services): Promise<{ text: string; contentType: string }> {
  const [{ projects, triggers }, measured] = await Promise.all([store.catalog(), measure(store.sql)]);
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
  const runs = gauge("runs", "Runs that have not ended.", "status", STATUSES.slice(0, FIRST_END));
  const help = `Runs that ended in the last ${RECENT_MINUTES} minutes.`;
  const ended = gauge("runs_ended_recently", help, "status", STATUSES.slice(FIRST_END));

  for (const { project, lag: seconds } of measured.schedules) lag.set({ project }, seconds);
  // Oldest last, so that it is the age that stays.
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
  for (const { project, status, count } of measured.ended) ended.set({ project, status }, count);
  return { text: await registry.metrics(), contentType: registry.contentType };
}
