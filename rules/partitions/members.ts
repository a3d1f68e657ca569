// How a dimension's members change: by its `values`, by its `list`, or by an operator.
import { LIMITS } from "../manifest/limits.ts";
import { memberSchema } from "../manifest/values.ts";
import type { DimensionSpec } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { addDays, dateAt } from "../time/zone.ts";
import type { MemberSpan } from "./partition.ts";
import { ALWAYS, intersection, union } from "./spans.ts";

/** A member that a list leaves out for this long is taken to have been there all along, so that a glitch loses no day. */
const MAX_GAP_DAYS = 2;

export interface Member {
  /** `dimension=value`, which tells it from all others of its project. */
  name: string;
  dimension: string;
  value: string;
  spans: readonly MemberSpan[];
  /** It was among the last `values`, or in the last list. Only then does its absence from the next one retire it. */
  listed: boolean;
}

/** Dates. An end that is left out stays as it is, and `null` leaves it open. */
export interface MemberChange {
  value: string;
  from?: string | null | undefined;
  through?: string | null | undefined;
}

/** All that a list has found, or an operator's changes. */
export type MemberUpdate = { dimension: string } & ({ listed: unknown[] } | { changes: MemberChange[] });

/** All the project's members after an update, and those among them that it changed. */
export function updatedMembers(
  { members: before, dimensions, timeZone }: { members: Member[]; dimensions?: DimensionSpec[]; timeZone: string },
  update: MemberUpdate,
  now: number,
): { members: Member[]; changed: Member[] } {
  const { dimension } = update;
  const spec = dimensions?.find(({ name }) => name === dimension);
  if (!spec) throw new Refusal("not-found", `There is no dimension "${dimension}".`, { fix: "Declare it and deploy." });
  const today = dateAt(now, timeZone);
  const members =
    "listed" in update
      ? withListed(before, dimension, readList(update.listed), today)
      : withChanges(before, spec, update.changes, today);
  const known = new Map(before.map((member) => [member.name, member]));
  const isChanged = (member: Member): boolean =>
    known.get(member.name) !== member && JSON.stringify(known.get(member.name)) !== JSON.stringify(member);
  return { members, changed: members.filter(isChanged) };
}

function readList(listed: unknown[]): string[] {
  if (listed.length === 0)
    throw new Refusal("invalid", "The list came back empty, so no member was changed.", {
      fix: "Check its source. To retire the last members, use `tidegate members`.",
    });
  if (listed.length > LIMITS.members)
    throw new Refusal("too-large", `The list is over the limit of ${LIMITS.members.toLocaleString("en")} members.`);
  return listed.map((value) => memberValue(value));
}

/** A member's value as it is stored, whichever way it came. */
export function memberValue(given: unknown, field = "value"): string {
  const { data, error } = memberSchema.safeParse(given);
  if (data !== undefined) return data;
  const shown = JSON.stringify(given)?.slice(0, 60) ?? "undefined";
  throw new Refusal("invalid", `The member ${shown} ${error?.issues[0]?.message}`, { field });
}

/**
 * The members once a dimension's values are these. A dimension's first members count from the start, so that its past
 * can be backfilled. Later ones count from today, and those that are gone through yesterday.
 */
export function withListed(members: Member[], dimension: string, values: string[], today: string): Member[] {
  const unseen = new Set(values);
  const isFirst = !members.some((member) => member.dimension === dimension && member.listed);
  const fromToday = { from: today, through: null };
  const known = members.map((member): Member => {
    if (member.dimension !== dimension) return member;
    const listed = unseen.delete(member.value);
    if (listed === member.listed) return member;
    if (listed)
      return {
        ...member,
        listed,
        spans: isOpen(member) ? member.spans : union(member.spans, fromToday, MAX_GAP_DAYS + 1),
      };
    return { ...member, listed, spans: intersection(member.spans, [{ from: null, through: addDays(today, -1) }]) };
  });
  const added = [...unseen].map((value) => newMember(dimension, value, isFirst ? ALWAYS : [fromToday], true));
  return [...known, ...added];
}

function withChanges(members: Member[], spec: DimensionSpec, changes: MemberChange[], today: string): Member[] {
  const dimension = spec.name;
  const byValue = new Map(members.flatMap((each) => (each.dimension === dimension ? [[each.value, each]] : [])));
  for (const change of changes) {
    const value = memberValue(change.value);
    const member = byValue.get(value);
    if (!member && spec.values) {
      throw new Refusal(
        "conflict",
        `Dimension "${dimension}" has declared values, and ${JSON.stringify(value)} is not one.`,
        {
          field: "value",
          fix: "Add it to the dimension's values, and deploy.",
        },
      );
    }
    if (!member && change.from === undefined && change.through && change.through < today) {
      throw new Refusal("not-found", `Dimension "${dimension}" has no member ${JSON.stringify(value)}.`, {
        field: "value",
        fix: 'Check the value. To add a member for the past, give "from" too.',
      });
    }
    const spans = changedSpans(member?.spans ?? [], change, today);
    byValue.set(value, member ? { ...member, spans } : newMember(dimension, value, spans, false));
  }
  return [...members.filter((member) => member.dimension !== dimension), ...byValue.values()];
}

function changedSpans(
  spans: readonly MemberSpan[],
  { value, from, through = null }: MemberChange,
  today: string,
): readonly MemberSpan[] {
  if (from && through && from > through)
    throw new Refusal("invalid", `${JSON.stringify(value)} would start on ${from}, after its end, ${through}.`, {
      field: "from",
    });
  const last = spans.at(-1);
  const earlier = spans.slice(0, -1);
  if (!last) return [{ from: from === undefined ? today : from, through }];
  const start = from === undefined && through === null && (last.through ?? today) < today ? today : from;
  // A start after the last span's end is a return. Anything else corrects that span.
  const returns = start && last.through !== null && start > last.through;
  const wanted = { from: start === undefined ? last.from : start, through };
  const isEmpty = wanted.from !== null && through !== null && wanted.from > through;
  const all = isEmpty ? earlier : union(returns ? spans : earlier, wanted);
  return intersection(all, [{ from: null, through }]);
}

function isOpen({ spans }: Member): boolean {
  return spans.at(-1)?.through === null;
}

function newMember(dimension: string, value: string, spans: readonly MemberSpan[], listed: boolean): Member {
  return { name: `${dimension}=${value}`, dimension, value, spans, listed };
}
