// A partition has only the periods in which its members count. Most partitions count alike, and share these objects.
import type { Needs, PeriodLink } from "../catalog/link.ts";
import { Memo } from "../catalog/memo.ts";
import type { Timeline } from "../periods/expected.ts";
import { DAY } from "../time/days.ts";
import type { MemberSpan } from "./partition.ts";
import { countsIn, isAlways, spansInWords } from "./spans.ts";

type Spans = readonly MemberSpan[];

/** The periods of one side of a link, and when that side counts. */
export interface Side {
  timeline: Timeline;
  spans: Spans;
}

const NOT_COUNTED: Needs = { periods: [], lookedBack: false, absent: "is not a member then", uncounted: true };

export class Restrictions {
  readonly #timelines = new Map<string, Timeline>();
  readonly #links = new Map<PeriodLink, Map<string, PeriodLink>>();

  timeline(whole: Timeline, spans: Spans): Timeline {
    if (isAlways(spans)) return whole;
    const id = `${whole.id} ${spansInWords(spans)}`;
    const timeline = this.#timelines.get(id) ?? restrictedTimeline(id, whole, spans);
    this.#timelines.set(id, timeline);
    return timeline;
  }

  /** `mustCount`: the input is of the waiting side's own members, and not one of many that are gathered. */
  link(whole: PeriodLink, waiting: Side, input: Side, mustCount: boolean): PeriodLink {
    if (isAlways(waiting.spans) && isAlways(input.spans)) return whole;
    const known = this.#links.get(whole) ?? new Map<string, PeriodLink>();
    this.#links.set(whole, known);
    const key = [spansInWords(waiting.spans), spansInWords(input.spans), mustCount].join();
    const link = known.get(key) ?? restrictedLink(whole, waiting, input, mustCount);
    known.set(key, link);
    return link;
  }
}

function restrictedTimeline(id: string, whole: Timeline, spans: Spans): Timeline {
  const counts = (key: string): boolean => countsIn(spans, whole, key);
  // Searches for a neighbouring period go far, and need not list the periods of years in which nothing counts.
  const slack = 2 * DAY + whole.maxCoverageDistance;
  const [from, through] = [spans[0]?.from, spans.at(-1)?.through];
  const start = from ? Date.parse(from) - slack : Number.NEGATIVE_INFINITY;
  const end = through ? Date.parse(through) + slack : Number.POSITIVE_INFINITY;
  return {
    ...whole,
    id,
    periods(span) {
      const near = { start: Math.max(span.start, start), end: Math.min(span.end, end) };
      return spans.length > 0 && near.start < near.end ? whole.periods(near).filter(({ key }) => counts(key)) : [];
    },
    find: (key) => (counts(key) ? whole.find(key) : undefined),
    whyNot: (key) => (whole.find(key) ? `its members count ${spansInWords(spans)}` : whole.whyNot(key)),
    eras: whole.eras?.map(({ timeline, until }) => ({ timeline: restrictedTimeline(id, timeline, spans), until })),
  };
}

function restrictedLink(whole: PeriodLink, waiting: Side, input: Side, mustCount: boolean): PeriodLink {
  const known = new Memo<Needs>();
  const counted = (needs: Needs): Needs => {
    const periods = needs.periods.filter(({ key }) => countsIn(input.spans, input.timeline, key));
    if (periods.length === needs.periods.length) return needs;
    if (periods.length > 0) return { ...needs, periods };
    // A new tenant's daily task must not run without the weekly data that it has never had.
    if (needs.lookedBack && mustCount) return { ...needs, periods, absent: "has had no period since it was added" };
    return NOT_COUNTED;
  };
  return {
    needs: (period) => known.get(period.key) ?? known.set(period.key, counted(whole.needs(period))),
    holders: (period) =>
      countsIn(input.spans, input.timeline, period.key)
        ? whole.holders(period).filter(({ key }) => countsIn(waiting.spans, waiting.timeline, key))
        : [],
  };
}
