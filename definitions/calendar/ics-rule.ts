// Reads an iCalendar RRULE (RFC 5545) that repeats whole days. What programs would read differently is refused.

export interface RuleWeekday {
  /** From 1 (Monday) to 7. */
  weekday: number;
  /** The 2 of `2MO`, or the -1 of `-1FR`. */
  nth: number | undefined;
}

/** A negative position counts from the end. */
export interface Rule {
  frequency: (typeof FREQUENCIES)[number];
  interval: number;
  count: number | undefined;
  /** As written: `20271231` or `20271231T235959Z`. */
  until: string | undefined;
  weekStart: number;
  months: number[] | undefined;
  weeks: number[] | undefined;
  yearDays: number[] | undefined;
  monthDays: number[] | undefined;
  weekdays: RuleWeekday[] | undefined;
  positions: number[] | undefined;
}

/** `cause` is a clause that follows the entry's name. */
export type Refuse = (cause: string, fix: string) => never;

const FREQUENCIES = ["DAILY", "WEEKLY", "MONTHLY", "YEARLY"] as const;
const WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
const KNOWN_PART = /^(FREQ|INTERVAL|COUNT|UNTIL|WKST|BY(MONTH|WEEKNO|YEARDAY|MONTHDAY|DAY|SETPOS))=[^=]+$/;
const CHANGES_NOTHING = /^(|RSCALE=GREGORIAN|SKIP=OMIT|BY(HOUR|MINUTE|SECOND)=0+)$/;
const WITHIN_A_DAY = /HOUR|MINUTE|SECOND/;
const MAX_NUMBER = 1_000_000;
const CORRECT_IT = "Correct its RRULE.";
const LIST_THE_DAYS = "List its days with RDATE.";

export function readRule(text: string, refuse: Refuse): Rule {
  const parts = partsOf(text, refuse);
  const refusePart = (name: string): never =>
    refuse(`has ${name}=${parts.get(name)?.slice(0, 60) ?? ""} in its rule, which is not valid`, CORRECT_IT);
  const number = (name: string, value: string, min: number, max: number): number => {
    const read = /^[+-]?\d+$/.test(value) ? Number(value) : 0;
    return read !== 0 && read >= min && read <= max ? read : refusePart(name);
  };
  const single = (name: string): number | undefined => {
    const value = parts.get(name);
    return value === undefined ? undefined : number(name, value, 1, MAX_NUMBER);
  };
  const items = (name: string): string[] | undefined => {
    const value = parts.get(name);
    return value === undefined ? undefined : [...new Set(value.split(","))];
  };
  const list = (name: string, min: number, max: number): number[] | undefined =>
    items(name)?.map((value) => number(name, value, min, max));
  const weekday = (name: string, value: string): number => WEEKDAYS.indexOf(value) + 1 || refusePart(name);

  const rule: Rule = {
    frequency: FREQUENCIES.find((each) => each === parts.get("FREQ")) ?? refusePart("FREQ"),
    interval: single("INTERVAL") ?? 1,
    count: single("COUNT"),
    until: parts.get("UNTIL"),
    weekStart: weekday("WKST", parts.get("WKST") ?? "MO"),
    months: list("BYMONTH", 1, 12),
    weeks: list("BYWEEKNO", -53, 53),
    yearDays: list("BYYEARDAY", -366, 366),
    monthDays: list("BYMONTHDAY", -31, 31),
    weekdays: items("BYDAY")?.map((value) => ({
      weekday: weekday("BYDAY", value.slice(-2)),
      nth: value.length > 2 ? number("BYDAY", value.slice(0, -2), -53, 53) : undefined,
    })),
    positions: list("BYSETPOS", -366, 366),
  };
  const forbidden = forbiddenCombination(rule);
  if (forbidden) refuse(`has a rule with ${forbidden}, which the standard forbids`, CORRECT_IT);
  const disputed = disputedCombination(rule);
  if (disputed) refuse(`has a rule with ${disputed.parts}, which programs read differently`, disputed.fix);
  return rule;
}

function partsOf(text: string, refuse: Refuse): Map<string, string> {
  const parts = new Map<string, string>();
  for (const part of text.toUpperCase().replace(/\s/g, "").split(";")) {
    if (CHANGES_NOTHING.test(part)) continue;
    if (WITHIN_A_DAY.test(part)) refuse("repeats within a day", "Make it all-day, or remove it.");
    if (!KNOWN_PART.test(part)) refuse(`has ${part.slice(0, 60)} in its rule, which is not supported`, LIST_THE_DAYS);
    const [name = "", value = ""] = part.split("=");
    if (parts.has(name)) refuse(`has ${name} twice in its rule`, CORRECT_IT);
    parts.set(name, value);
  }
  return parts;
}

function forbiddenCombination(rule: Rule): string | undefined {
  const { frequency, months, weeks, yearDays, monthDays, weekdays } = rule;
  const isNumbered = weekdays?.some(({ nth }) => nth !== undefined);
  if (rule.count && rule.until) return "both COUNT and UNTIL";
  if (weeks && frequency !== "YEARLY") return `BYWEEKNO and FREQ=${frequency}`;
  if (yearDays && frequency !== "YEARLY") return `BYYEARDAY and FREQ=${frequency}`;
  if (monthDays && frequency === "WEEKLY") return "BYMONTHDAY and FREQ=WEEKLY";
  if (isNumbered && (frequency === "DAILY" || frequency === "WEEKLY")) return `a numbered BYDAY and FREQ=${frequency}`;
  if (isNumbered && weeks) return "a numbered BYDAY and BYWEEKNO";
  if (rule.positions && !(months || weeks || yearDays || monthDays || weekdays)) return "BYSETPOS and no other BY part";
  return undefined;
}

function disputedCombination(rule: Rule): { parts: string; fix: string } | undefined {
  const { frequency, months, weeks, yearDays, monthDays, weekdays } = rule;
  if (weeks && !(weekdays || monthDays || yearDays)) {
    return { parts: "BYWEEKNO and no BYDAY", fix: "Add BYDAY, with the days of the week that are meant." };
  }
  if (frequency === "YEARLY" && monthDays && !(months || weeks || yearDays || weekdays)) {
    return { parts: "FREQ=YEARLY, BYMONTHDAY and no BYMONTH", fix: "Add BYMONTH, with the months that are meant." };
  }
  const spansNewYear = weeks?.some((week) => Math.abs(week) === 1 || Math.abs(week) >= 52);
  if (spansNewYear && (rule.interval > 1 || rule.positions)) {
    return { parts: "INTERVAL or BYSETPOS and a BYWEEKNO that can span the new year", fix: LIST_THE_DAYS };
  }
  return undefined;
}
