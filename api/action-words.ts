// An action's changes in words, which the command line and the console share.
import type { ActionResult } from "../operations/actions/shapes.ts";
import type { CoveredDays } from "../operations/queries/shapes/runs.ts";
import { durationInWords } from "../rules/time/words.ts";

type Touched = ActionResult["touched"];
type Settings = Record<string, string | number | null>;

export const MORE_RUNS = "More runs may start than are listed: this wakes too many triggers to judge at once.";

export function taskChange({ before, after, paused, resumed }: Touched["tasks"][number]): string {
  const periods = [...paused.map((key) => `${key} paused`), ...resumed.map((key) => `${key} resumed`)];
  return [...differences(before, after), ...periods].join(", ") || "only its override changes, not the value in force";
}

export function eventChange({ before, after }: Touched["events"][number]): string {
  const inWords = ({ validForMs, description }: typeof before): Settings => ({
    "valid for": validityInWords(validForMs),
    description: description || null,
  });
  return differences(inWords(before), inWords(after)).join(", ") || "only its override changes, not the value in force";
}

/** Empty for a backfill that is new or stays as it is. */
export function backfillChange({ was, status, concurrency, order }: ActionResult["backfills"][number]): string {
  return was ? differences(was, { status, concurrency, order }).join(", ") : "";
}

export function coversInWords(covers: CoveredDays | undefined): string {
  return covers ? `${covers.from} to ${covers.through}` : "";
}

export function validityInWords(validForMs: number | null): string {
  return validForMs === null ? "forever" : durationInWords(validForMs);
}

function differences(before: Settings, after: Settings): string[] {
  return Object.keys(after)
    .filter((name) => before[name] !== after[name])
    .map((name) => `${name}: ${before[name] ?? "none"} → ${after[name] ?? "none"}`);
}
