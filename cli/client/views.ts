// How the API's things look in a terminal.

import colors from "picocolors";
import type {
  BackfillView,
  NodeRunView,
  OccurrenceView,
  RunView,
  StandingView,
} from "../../operations/queries/shapes/runs.ts";
import type { TriggerView } from "../../operations/queries/shapes/tasks.ts";
import { type PartitionValues, withPartition } from "../../rules/partitions/partition.ts";
import { countsInWords } from "../../rules/why/states.ts";
import { plain, table } from "../text.ts";

type Cell = string | number | null | undefined;
export type Columns<Item> = Record<string, (item: Item) => Cell>;

const MAX_CELL_LENGTH = 100;
const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 });
const PAINTS: Record<string, (text: string) => string> = {
  succeeded: colors.green,
  failed: colors.red,
  terminated: colors.red,
  running: colors.cyan,
  paused: colors.yellow,
  skipped: colors.gray,
};

export function painted(status: string | null | undefined): string {
  return status ? (PAINTS[status] ?? String)(status) : "-";
}

export function when(instant: string | null | undefined): string | undefined {
  return instant?.replace(/\.\d+Z$/, "Z");
}

/** The two largest units, as in "1h30m". */
export function duration(ms: number | null): string | null {
  if (ms === null) return null;
  const parts = UNITS.map(
    ([unit, size], index) => `${Math.floor((ms % (UNITS[index - 1]?.[1] ?? Infinity)) / size)}${unit}`,
  );
  const first = parts.findIndex((part) => !part.startsWith("0"));
  if (first < 0) return `${ms}ms`;
  return parts
    .slice(first, first + 2)
    .filter((part) => !part.startsWith("0"))
    .join("");
}

export function took(startedAt: string | null | undefined, endedAt: string | null): string | null {
  return startedAt && endedAt ? duration(Date.parse(endedAt) - Date.parse(startedAt)) : null;
}

/** The start of users' text, for a cell. */
export function brief(text: string | null): string {
  const [line = ""] = (text ?? "").split("\n", 1);
  return plain(line.length > MAX_CELL_LENGTH ? `${line.slice(0, MAX_CELL_LENGTH)}…` : line);
}

export function fullName({ project, name }: { project: string; name: string }): string {
  return `${project}/${name}`;
}

export function taskLabel({ task, partition }: { task: string; partition?: PartitionValues | undefined }): string {
  return plain(withPartition(task, partition));
}

/** A table, with the project too where the items are of several. */
export function tableOf<Item extends object>(items: Item[], columns: Columns<Item>): string {
  const projectOf = (item: Item): Cell => (item as { project?: string }).project;
  const all = new Set(items.map(projectOf)).size > 1 ? { Project: projectOf, ...columns } : columns;
  return table(
    Object.keys(all),
    items.map((item) => Object.values(all).map((cell) => cell(item))),
  );
}

/** A table under a title, or nothing if it is empty. */
export function section<Item extends object>(title: string, items: Item[], columns: Columns<Item>): string[] {
  return items.length > 0 ? ["", colors.bold(title), tableOf(items, columns)] : [];
}

/** Labels and values, without those that are empty. */
export function facts(values: Record<string, Cell>): string {
  return table(
    [],
    Object.entries(values).filter(([, value]) => (value ?? "") !== ""),
  );
}

export function flaggedStatus({ status, stale, dry, aside, replaced }: RunView): string {
  const shown = replaced ? colors.gray(`${status}, replaced`) : painted(status);
  return `${shown}${stale ? ", stale" : ""}${dry ? ", dry" : ""}${aside ? ", aside" : ""}`;
}

/** The period that most needs attention, with the counts of its window if it has one. */
export function standingInWords({ period, state, window }: StandingView): string | null {
  const over = window ? ` (${window.from} to ${window.through}: ${countsInWords(window)})` : "";
  return period && `${period} ${painted(state)}${over}`;
}

export const RUN_COLUMNS: Columns<RunView> = {
  Run: ({ id }) => id,
  Task: taskLabel,
  Period: ({ period }) => period,
  Status: flaggedStatus,
  Cause: ({ cause }) => cause,
  Started: ({ startedAt }) => when(startedAt),
  Took: ({ startedAt, endedAt }) => took(startedAt, endedAt),
  Reason: ({ reason }) => brief(reason),
};

export function runInWords(run: RunView): string {
  const { period, number, status, reason } = run;
  return `${taskLabel(run)} ${period} #${number} ${painted(status)}${reason ? `: ${plain(reason.replaceAll("\n", " "))}` : ""}`;
}

export const BACKFILL_COLUMNS: Columns<BackfillView> = {
  Backfill: ({ id }) => id,
  Task: taskLabel,
  From: ({ from }) => from,
  Through: ({ through }) => through,
  Status: ({ status }) => painted(status),
  Succeeded: ({ succeeded, total }) => `${succeeded}/${total}`,
  Unsuccessful: ({ unsuccessful }) => unsuccessful,
  Blocked: ({ blocked }) => blocked,
  By: ({ createdBy }) => createdBy,
};

export const OCCURRENCE_COLUMNS: Columns<OccurrenceView> = {
  Occurrence: ({ id }) => id,
  Period: ({ period }) => period,
  State: ({ state }) => state,
  Received: ({ receivedAt }) => when(receivedAt),
  Expires: ({ expiresAt }) => when(expiresAt),
  By: ({ sentBy }) => sentBy,
};

export function edgesInWords(edges: NodeRunView["after"]): string | null {
  return edges.map(({ node, on }) => (on === "succeeded" ? node : `${node}.${on}`)).join(", ") || null;
}

export function triggerInWords({ on, after, join, ifNotReady, match }: TriggerView): string {
  const inputs = after.map(({ name, on: outcome, window }) => {
    const over = window ? ` over(${window.unit}, ${window.from}, ${window.to})` : "";
    return name + (outcome === "succeeded" ? "" : `.${outcome}`) + over;
  });
  return [
    on.map(({ words }) => words).join(" and "),
    inputs.length > 0 &&
      `after ${match === "latest" ? "the latest " : ""}${inputs.join(join === "any" ? " or " : ", ")}`,
    ifNotReady === "skip" && "skipped if not ready",
  ]
    .filter(Boolean)
    .join("; ");
}
