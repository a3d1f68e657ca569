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
import { instantSchema } from "./instant.ts";

export interface SleepSettings {
  for?: number;
  until?: Computed<Date | string>;
}

export type SleepOptions<Context = NodeContext> =
  | { for: Duration; until?: never }
  | {
      /** A `Date`, or ISO text with an offset. If it has passed, the node succeeds at once. */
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
    until: computedSchema(instantSchema, 'an instant such as "2027-03-01T06:00:00Z"').optional(),
  }),
  check(settings, { fault }) {
    if ((settings.for === undefined) === (settings.until === undefined)) fault("give either for or until.");
  },
  // The instant comes from the user's code, so it takes as long as any run whose length is unknown.
  simulate: (settings) => ({ takes: settings.for === undefined ? "1m" : `${settings.for}ms` }),
  load: () => import("./run.ts"),
});
