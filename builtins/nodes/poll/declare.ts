import { z } from "zod";
import {
  type Duration,
  defineNodeKind,
  type EventHandle,
  type EventSpec,
  type Grain,
  type NodeContext,
  type ScheduleHandle,
  sourceOfOptions,
} from "../../../extend.ts";
import { MAX_POLLED_PERIODS } from "./limits.ts";

export const CYCLE_MS: Record<Grain, number> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** `period` is the event's, and not that of the poll's run. */
export interface PollContext extends Pick<NodeContext, "period" | "partition" | "log" | "signal" | "secret"> {
  /** The declaring file's folder. */
  directory: string;
}

type Finding<Sent> = Sent | readonly Sent[] | boolean | null | undefined;

/** How an event looks for its own occurrences, on a schedule. */
export interface PollOptions<Sent = unknown> {
  on: ScheduleHandle;
  /** Gives the payload, or `true`, once the source has the period. For a queue it may give a list. */
  check(context: PollContext): Finding<Sent> | Promise<Finding<Sent>>;
  /** How long after a period has ended it is still checked. Default: a day, or an hour for a cycle of minutes. */
  lookBack?: Duration;
  /** For one poll. Default: ten minutes. */
  timeout?: Duration;
  resourceGroup?: string;
}

export interface PollSettings extends Pick<PollOptions, "check"> {
  event: EventHandle;
  spec: EventSpec;
  lookBackMs: number;
}

export const pollKind = defineNodeKind({
  name: "poll",
  options: z.custom<PollSettings>(),
  check({ spec, lookBackMs }, context) {
    if (spec.cycle && lookBackMs / CYCLE_MS[spec.cycle] >= MAX_POLLED_PERIODS) {
      context.fault(`lookBack reaches the limit of ${MAX_POLLED_PERIODS} periods. Shorten it.`);
    }
  },
  source: ({ spec, check, lookBackMs }, context) => sourceOfOptions({ event: spec.name, lookBackMs, check }, context),
  load: () => import("./run.ts"),
});
