import type { JsonObject } from "../manifest.ts";

export const CHECK_STATUSES = ["passed", "warned", "failed", "unjudged"] as const;
/** The most sample rows that are kept of one check. */
export const MAX_SAMPLE_ROWS = 20;

/** What a test of the data found. The run's page shows it, and the task's page its history. */
export interface CheckResult {
  /** `unjudged`: it was measured, but too few periods came before it to compare it with. */
  status: (typeof CHECK_STATUSES)[number];
  /** What was measured, if anything. */
  value: number | null;
  /** What was found and what was wanted, as a sentence. */
  summary: string;
  /** Rows that show the fault. Only the first 20 are kept. */
  rows: JsonObject[];
}
