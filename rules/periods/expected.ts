// Which periods a task, a trigger or an event is expected to have.

import type { Grain } from "../manifest.ts";
import type { Coverage } from "../time/coverage.ts";
import type { Period, Span } from "../time/period.ts";

export interface Expected extends Period {
  /** When it falls due: its scheduled time, or that of the inputs that it waits for. */
  at: number;
}

export interface Timeline {
  /** Equal for timelines with the same content. */
  id: string;
  grain: Grain;
  timeZone: string;
  /** How many derived cadences nest in it. */
  depth: number;
  /** No period starts at or after this. */
  endsAt: number | null;
  /** The periods whose start is in the span, in order. */
  periods(span: Span): Expected[];
  find(key: string): Expected | undefined;
  /** The week, month or year that a run for this key covers. A period's own `start` and `end` are its key's. */
  coverage(key: string): Coverage | undefined;
  /** The furthest, in ms, that what a period covers can lie from its key. It is 0 if none has a coverage. */
  maxCoverageDistance: number;
  /** Says why it has no period with this key, as part of a sentence. */
  whyNot(key: string): string;
  /** If deploys have changed it, its timeline in each era, oldest first. They may differ in grain and zone. */
  eras?: { timeline: Timeline; until: number }[];
}
