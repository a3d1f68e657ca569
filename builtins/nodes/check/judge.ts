// Whether a measurement is within a check's limits, and how to say so.
import type { CheckSettings } from "./declare.ts";

export interface Measurement {
  value: number | null;
  /** What was found, as the start of a sentence. */
  found: string;
  /** Set by a test that is not judged by limits alone. */
  passed?: boolean | undefined;
  /** The limit that holds if the check gives none. */
  defaultMax?: number;
  rows?: object[] | undefined;
}

export interface Verdict {
  status: "passed" | "failed" | "unjudged";
  summary: string;
}

type Limits = Pick<CheckSettings, "min" | "max" | "nearRecent">;

/** The median of fewer periods is at the mercy of one odd day. */
const MIN_RECENT_PERIODS = 3;

export function hasLimits({ min, max, nearRecent }: Limits): boolean {
  return (min ?? max ?? nearRecent) !== undefined;
}

/** `recent` holds the values of the periods before, if the check has `nearRecent`. */
export function judge({ value, found, passed, defaultMax }: Measurement, limits: Limits, recent: number[]): Verdict {
  const verdict = (status: Verdict["status"], why = ""): Verdict => ({
    status,
    summary: `${found.replace(/\.$/, "")}${why}.`,
  });
  if (passed === false) return verdict("failed");
  if (value === null) return verdict(passed && !hasLimits(limits) ? "passed" : "failed");
  if (!hasLimits(limits)) return verdict(value > (defaultMax ?? value) ? "failed" : "passed");

  const { min, max, nearRecent } = limits;
  if (min !== undefined && value < min) return verdict("failed", `, which is below the minimum of ${min}`);
  if (max !== undefined && value > max) return verdict("failed", `, which is above the maximum of ${max}`);
  if (!nearRecent) return verdict("passed");
  const needed = Math.min(MIN_RECENT_PERIODS, nearRecent.periods);
  if (recent.length < needed)
    return verdict("unjudged", `. It has too few earlier periods to be compared: ${recent.length} of ${needed}`);
  const usual = medianOf(recent);
  // Rounded, since 0.29 * 100 is a little under 29.
  const isNear = Math.abs(value - usual) <= rounded(nearRecent.tolerance * Math.abs(usual));
  const source =
    recent.length === 1 ? "the value of the last period" : `the median of ${recent.length} earlier periods`;
  const range = `${rounded(nearRecent.tolerance * 100)}% of ${rounded(usual)}, ${source}`;
  return verdict(isNear ? "passed" : "failed", `, which is ${isNear ? "" : "not "}within ${range}`);
}

function medianOf(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2;
}

function rounded(value: number): number {
  return Number(value.toPrecision(14));
}
