// A cursor's values as whole numbers that can be compared: microseconds for a time, so that no digit is lost.
import { inspect } from "node:util";
import { type Duration, RawJson, Refusal, readDuration, wallAt } from "../../../../extend.ts";

export type CursorKind = "number" | "date" | "timestamp" | "instant";

export interface Position {
  kind: CursorKind;
  at: bigint;
}

const DEFAULT_LOOKBACK = { number: 10_000, time: "1h" } as const;
const NUMBER = /^(-?\d+)(?:\.\d+)?$/;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.(\d+))? ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;
/** What databases give for a time that is not on the calendar, or whose offset has seconds, as before 1900. */
const NO_TIME = /^-?infinity$|^0000-| BC$|[+-]\d\d:\d\d:\d\d$/;

/** `undefined` for NULL and its like, which have no place in the order. */
export function positionOf(value: unknown, column: string): Position | undefined {
  if (value === null || value === undefined) return undefined;
  const text = value instanceof Date ? value.toJSON() : value instanceof RawJson ? value.text : String(value);
  const digits = NUMBER.exec(text)?.[1];
  if (digits !== undefined) return { kind: "number", at: BigInt(digits) };
  if (NO_TIME.test(text)) return undefined;
  const [, date, time, fraction = "", offset] = TIME.exec(text) ?? [];
  const zone = offset?.replace(/^([+-]\d\d):?(\d\d)?$/, (_all, hours, minutes = "00") => `${hours}:${minutes}`);
  const ms = Date.parse(`${date}T${time ?? "00:00"}${zone ?? "Z"}`);
  if (date === undefined || Number.isNaN(ms)) {
    throw new Refusal("invalid", `The cursor "${column}" holds ${inspect(value).slice(0, 80)}.`, {
      fix: "A cursor must be a number, or a date or a time written as in 2027-03-01T10:00:00Z.",
    });
  }
  const kind = time === undefined ? "date" : offset ? "instant" : "timestamp";
  return { kind, at: BigInt(ms) * 1000n + BigInt(fraction.slice(0, 6).padEnd(6, "0")) };
}

export function textOfPosition({ kind, at }: Position): string {
  if (kind === "number") return String(at);
  const micros = ((at % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const iso = new Date(Number((at - micros) / 1000n)).toISOString();
  if (kind === "date") return iso.slice(0, 10);
  const fraction = `.${String(micros).padStart(6, "0")}`.replace(/\.?0*$/, "");
  return `${iso.slice(0, 19)}${fraction}${kind === "instant" ? "Z" : ""}`;
}

/** In the units of a position. */
export function lookbackOf(kind: CursorKind, given: Duration | number | undefined): bigint {
  const lookback = given ?? DEFAULT_LOOKBACK[kind === "number" ? kind : "time"];
  if (typeof lookback === "number" && (kind === "number" || lookback === 0)) return BigInt(lookback);
  if (typeof lookback === "string" && kind !== "number") return BigInt(readDuration(lookback) ?? 0) * 1000n;
  throw new Refusal("invalid", `The cursor holds ${kind}s, so its lookback cannot be ${JSON.stringify(lookback)}.`, {
    fix: kind === "number" ? "Give a number." : 'Give a duration, such as "10m".',
  });
}

/** A time without a zone may be in UTC or in the task's zone, so this is the earlier of the two. */
export function presentOf(kind: CursorKind, now: number, timeZone: string): bigint | undefined {
  if (kind === "number") return undefined;
  return BigInt(kind === "instant" ? now : Math.min(now, wallAt(now, timeZone))) * 1000n;
}
