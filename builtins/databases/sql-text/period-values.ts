import { type Dialect, type Period, Refusal, wallAt } from "../../../extend.ts";

const BOUNDS = ["period_start", "period_end"];

/** The placeholders that all SQL can use. */
export const PERIOD_VALUES = ["period", ...BOUNDS.flatMap((name) => [name, `${name}_utc`, `${name}_local`])];

export function periodValue(name: string, period: Period, zone: string, dialect: Dialect): string | Date {
  if (name === "period") return period.key;
  const instant = name.startsWith("period_start") ? period.start : period.end;
  if (!BOUNDS.includes(name)) {
    const isUtc = name.endsWith("_utc");
    const text = new Date(isUtc ? instant : wallAt(instant, zone)).toISOString().slice(0, 19).replace("T", " ");
    // A column without a zone ignores the offset. One with a zone would otherwise read the text in the session's.
    return isUtc && dialect.hasTimeZones && zone !== "UTC" ? `${text}+00` : text;
  }
  if (dialect.hasTimeZones || zone === "UTC") return new Date(instant);
  // Either guess would take hours, or a whole date, from the wrong day.
  throw new Refusal(
    "invalid",
    `:${name} is ambiguous in this database, whose columns do not say if they are in UTC or ${zone}.`,
    {
      fix: `Use :${name}_utc for TIMESTAMP columns and others in UTC, or :${name}_local for dates and local times.`,
    },
  );
}
