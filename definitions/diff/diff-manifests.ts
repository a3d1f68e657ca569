import type { Manifest } from "../../rules/manifest.ts";
import { DAY } from "../../rules/time/days.ts";
import { emptyManifest } from "../manifest/empty.ts";
import type { Change } from "./change.ts";
import { changesBetween } from "./changes.ts";
import { type AffectedGraph, downstreamOf } from "./downstream.ts";
import { renamesBetween } from "./renames.ts";
import { DAYS_AHEAD, type RunChange, runChanges } from "./runs.ts";

/** Plain JSON. */
export interface ManifestDiff {
  project: string;
  changes: Change[];
  /** Tasks that are not changed themselves, but follow from something that is. */
  downstream: string[];
  /** Totals, and the tasks behind them, for what falls due from `from` until `to`. */
  runs: { from: string; to: string; gained: number; lost: number; moved: number; tasks: RunChange[] };
  graph: AffectedGraph;
}

/** What deploying `after` over `before` at `now` would do. `before` is `null` for a new project. */
export function diffManifests(before: Manifest | null, after: Manifest, now: number): ManifestDiff {
  const old = before ?? { ...emptyManifest(after.project), timeZone: after.timeZone };
  const newName = renamesBetween(old, after);
  const changes = changesBetween(old, after, newName);
  const { downstream, graph } = downstreamOf(old, after, newName, changes);
  const tasks = changes.length > 0 ? runChanges(old, after, newName, now) : [];
  const total = (kind: "gained" | "lost" | "moved"): number => tasks.reduce((sum, task) => sum + task[kind].count, 0);
  const [from, to] = [new Date(now).toISOString(), new Date(now + DAYS_AHEAD * DAY).toISOString()];
  const runs = { from, to, gained: total("gained"), lost: total("lost"), moved: total("moved"), tasks };
  return { project: after.project, changes, downstream, runs, graph };
}
