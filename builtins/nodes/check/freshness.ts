import {
  type ColumnKind,
  durationInWords,
  instantOfWall,
  NodeFailure,
  type NodeJob,
  periodOfKey,
} from "../../../extend.ts";
import type { CheckSettings } from "./declare.ts";
import type { Measurement } from "./judge.ts";

type Fresh = NonNullable<CheckSettings["fresh"]>;

/**
 * Measures in seconds how far the newest time is behind the period's end, or behind now if the period has not ended.
 * By the clock alone, every period of a backfill would be judged as today's.
 */
export function freshness(
  newest: unknown,
  kind: ColumnKind | undefined,
  fresh: Fresh,
  { period, timeZone }: NodeJob,
  place: string,
): Measurement {
  if (newest === null) return { value: null, found: `There is no ${fresh.column}${place}` };
  const text = newest instanceof Date ? newest.toISOString() : String(newest);
  const at = instantOf(text, kind, fresh, timeZone);
  const now = Date.now();
  const lagMs = Math.max(0, Math.min(period.end, now) - at);
  const passed = lagMs <= fresh.within;
  const value = Math.round(lagMs / 1000);
  const lag = `, ${durationInWords(value * 1000)} before ${period.end <= now ? "the period's end" : "now"}`;
  const limit = passed ? "" : `. At most ${durationInWords(fresh.within)} is allowed`;
  return { value, passed, found: `The newest ${fresh.column}${place} is ${text}${value > 0 ? lag : ""}${limit}` };
}

function instantOf(text: string, kind: ColumnKind | undefined, { column, timeZone }: Fresh, taskZone: string): number {
  const refuse = (fault: string, fix: string): never => {
    throw new NodeFailure(`The column "${column}" ${fault}.`, { fix, retry: false });
  };
  if (kind !== "date" && kind !== "timestamp" && kind !== "instant")
    refuse("holds neither dates nor times", "Name a column that does, or write the test with measure.");
  const parsed = Date.parse(kind === "timestamp" ? `${text}Z` : text);
  if (Number.isNaN(parsed)) refuse(`holds ${text}, which is not a time`, "Leave such rows out with where.");
  if (kind === "instant") return parsed;
  // A date stands for its whole day.
  if (kind === "date") return periodOfKey(text.slice(0, 10), timeZone ?? taskZone).end;
  if (timeZone === undefined && taskZone !== "UTC")
    refuse(`does not say if its times are in UTC or ${taskZone}`, "Give fresh a timeZone.");
  return instantOfWall(parsed, timeZone ?? "UTC");
}
