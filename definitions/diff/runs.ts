import type { Task } from "../../rules/catalog/catalog.ts";
import { catalogOf } from "../../rules/deploy/redeploy.ts";
import type { Manifest } from "../../rules/manifest.ts";
import { withPartition } from "../../rules/partitions/partition.ts";
import type { Timeline } from "../../rules/periods/expected.ts";
import { DAY } from "../../rules/time/days.ts";
import { compareText } from "../options/faults.ts";
import type { NewName } from "./renames.ts";

export const DAYS_AHEAD = 30;
const KEYS_LISTED = 31;

export interface Periods {
  count: number;
  /** The first few keys. */
  periods: string[];
}

export interface RunChange {
  task: string;
  gained: Periods;
  lost: Periods;
  /** Still run, but due at another time. */
  moved: Periods;
}

/** How the runs that fall due in the coming days differ. Runs that a queue event starts cannot be foreseen. */
export function runChanges(before: Manifest, after: Manifest, newName: NewName, now: number): RunChange[] {
  const olds = cadencesOf(before, newName, now);
  const news = cadencesOf(after, String, now);
  // Thousands of tasks share a few cadences.
  const compared = new Map<string, Omit<RunChange, "task">>();
  return [...new Set([...olds.keys(), ...news.keys()])].sort(compareText).flatMap((task) => {
    const [old, next] = [olds.get(task), news.get(task)];
    if (old?.id === next?.id) return [];
    const pair = `${old?.id} ${next?.id}`;
    const change = compared.get(pair) ?? compare(dueTimes(old, now), dueTimes(next, now), now);
    compared.set(pair, change);
    return change.gained.count + change.lost.count + change.moved.count > 0 ? { task, ...change } : [];
  });
}

/** By task or partition. Only `values` are in a manifest, so `*` stands for each member of another dimension. */
function cadencesOf(manifest: Manifest, newName: NewName, now: number): Map<string, Timeline> {
  const cadences = new Map<string, Timeline>();
  const queued = new Set<Task>();
  const nameOf = ({ name, partition }: Task): string => withPartition(newName(name), partition?.values);
  const dimensions = manifest.dimensions?.map((each) => ({ ...each, values: each.values ?? ["*"] }));
  for (const trigger of catalogOf([{ ...manifest, dimensions }], now).triggers.values()) {
    const followsQueue = !trigger.timetable && trigger.sources.some(({ task }) => task && queued.has(task));
    for (const task of trigger.tasks) {
      cadences.set(nameOf(task), task.cadence);
      if (trigger.queue || followsQueue) queued.add(task);
    }
  }
  for (const task of queued) cadences.delete(nameOf(task));
  return cadences;
}

/** By key. It reaches past both ends, since a period may fall due long after it starts, or before. */
function dueTimes(timeline: Timeline | undefined, now: number): Map<string, number> {
  const margin = timeline?.grain === "day" ? 35 : 2;
  const periods = timeline?.periods({ start: now - margin * DAY, end: now + (DAYS_AHEAD + margin) * DAY }) ?? [];
  // A period that only waits for earlier ones is still a run of its own day.
  return new Map(periods.map(({ key, at, start }) => [key, Math.max(at, start)]));
}

function compare(olds: Map<string, number>, news: Map<string, number>, now: number): Omit<RunChange, "task"> {
  const ahead = (dues: Map<string, number>): string[] =>
    [...dues].filter(([, at]) => at >= now && at < now + DAYS_AHEAD * DAY).map(([key]) => key);
  const listed = (keys: string[]): Periods => ({ count: keys.length, periods: keys.slice(0, KEYS_LISTED) });
  // A period that has fired is not repeated, and one that is moved into the past is skipped.
  const isKept = (key: string): boolean => (news.get(key) ?? Number.NEGATIVE_INFINITY) >= now;
  const planned = ahead(olds);
  return {
    gained: listed(ahead(news).filter((key) => !olds.has(key))),
    lost: listed(planned.filter((key) => !isKept(key))),
    moved: listed(planned.filter((key) => isKept(key) && news.get(key) !== olds.get(key))),
  };
}
