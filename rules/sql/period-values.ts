import { Refusal } from "../refusal.ts";
import type { Period } from "../time/period.ts";
import { wallAt } from "../time/zone.ts";
import type { Dialect } from "./split.ts";

const BOUNDS = ["period_start", "period_end"];

/** The placeholders that all SQL can use. */
export const PERIOD_VALUES = ["period", ...BOUNDS.flatMap((name) => [name, `${name}_utc`, `${name}_local`])];

export function periodValue(name: string, period: Period, zone: string, dialect: Dialect): string | Date {
  if (name === "period") return period.key;
  const instant = name.startsWith("period_start") ? period.start : period.end;
  if (!BOUNDS.includes(name)) {
    const wall = name.endsWith("_utc") ? instant : wallAt(instant, zone);
    return new Date(wall).toISOString().slice(0, 19).replace("T", " ");
  }
  if (dialect === "postgres" || zone === "UTC") return new Date(instant);
  // Either guess would take hours, or a whole date, from the wrong day.
  throw new Refusal(
    "invalid",
    `:${name} is ambiguous in MySQL, whose columns do not say if they are in UTC or ${zone}.`,
    {
      fix: `Use :${name}_utc for TIMESTAMP columns and others in UTC, or :${name}_local for dates and local times.`,
    },
  );
}
