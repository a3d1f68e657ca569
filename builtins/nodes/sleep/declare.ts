import { z } from "zod";
import {
  type Computed,
  type ContextOf,
  computedSchema,
  type Duration,
  defineNodeKind,
  delaySchema,
  type Edges,
  type Join,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
} from "../../../extend.ts";
import { instantOf, untilSchema } from "./instant.ts";

export interface SleepSettings {
  for?: number;
  until?: Computed<Date | string>;
}

export type SleepOptions<Context = NodeContext> =
  | { for: Duration; until?: never }
  | {
      /** A time of day such as "06:00", a `Date`, or ISO text with an offset. If it has passed, the node succeeds at once. */
      until: Computed<Date | string, Context>;
      for?: never;
    };

export type SleepMethod<Params> = <After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & SleepOptions<ContextOf<After, J, Params>>,
) => NodeHandle<undefined>;

export interface SleepSignature extends NodeSignature {
  method: SleepMethod<this["params"]>;
}

export const sleepKind: NodeKind<SleepSettings, SleepSignature> = defineNodeKind({
  name: "sleep",
  options: z.strictObject({
    for: delaySchema.optional(),
    until: computedSchema(untilSchema, 'a time such as "06:00" or "2027-03-01T06:00:00Z"').optional(),
  }),
  check(settings, { fault }) {
    if ((settings.for === undefined) === (settings.until === undefined)) fault("give either for or until.");
  },
  simulate({ for: delayMs, until }) {
    if (until === undefined) return { takes: `${delayMs ?? 0}ms` };
    // A function is the user's code, so the node takes as long as any run whose length is unknown.
    return typeof until === "function" ? { takes: "1m" } : { until: (times) => instantOf(until, times) };
  },
  load: () => import("./run.ts"),
});
