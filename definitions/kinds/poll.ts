import { z } from "zod";
import type { EventSpec, Grain } from "../../rules/manifest.ts";
import type { Defaults } from "../compile/task-defaults.ts";
import type { NodeContext } from "../context.ts";
import { type Duration, delaySchema } from "../duration.ts";
import type { EventHandle } from "../event.ts";
import { codeSchema } from "../function-node.ts";
import { LIMITS } from "../limits.ts";
import type { NodeKind } from "../node.ts";
import type { ScheduleHandle } from "../schedule.ts";
import { TaskHandle } from "../task.ts";
import { sourceOfOptions } from "./computed.ts";

export const MOST_POLLED_PERIODS = 2000;

const SUFFIX = ".poll";
const LONGEST_EVENT_NAME = LIMITS.nameLength - SUFFIX.length;
const CYCLE_MS: Record<Grain, number> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** `period` is the event's, and not that of the poll's run. */
export interface PollContext extends Pick<NodeContext, "period" | "log" | "signal" | "secret"> {
  /** The declaring file's folder. */
  directory: string;
}

type Finding<Sent> = Sent | readonly Sent[] | boolean | null | undefined;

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

/** The task checks `on`, `timeout` and `resourceGroup`. */
export const pollSchema = z.strictObject({
  on: z.custom((value) => value !== undefined),
  check: codeSchema<PollOptions["check"]>(),
  lookBack: delaySchema.optional(),
  timeout: z.unknown().optional(),
  resourceGroup: z.unknown().optional(),
});

const pollKind: NodeKind<PollSettings> = {
  name: "poll",
  options: z.custom<PollSettings>(),
  source({ spec, check, lookBackMs }, context) {
    if (spec.cycle && lookBackMs / CYCLE_MS[spec.cycle] >= MOST_POLLED_PERIODS) {
      context.fault(`lookBack reaches the limit of ${MOST_POLLED_PERIODS} periods. Shorten it.`);
    }
    if ([...spec.name].length > LONGEST_EVENT_NAME) {
      context.fault(`an event with a poll has a name of at most ${LONGEST_EVENT_NAME} characters. Shorten it.`);
    }
    return sourceOfOptions({ event: spec.name, lookBackMs, check }, context);
  },
};

/** The task that runs an event's poll. */
export class PollTask extends TaskHandle {
  readonly polls: string;

  constructor(event: EventHandle, spec: EventSpec, poll: z.output<typeof pollSchema>) {
    const { check, lookBack, timeout = "10m", ...options } = poll;
    const description = `Looks for occurrences of the event "${event.name}".`;
    super(event.name + SUFFIX, { ...options, description, timeout, overlap: "skip", nodes() {} }, event.site);
    this.polls = event.name;
    const lookBackMs = lookBack ?? (spec.cycle === "minute" ? CYCLE_MS.hour : CYCLE_MS.day);
    this.nodes.push({ name: "poll", kind: pollKind, options: { event, spec, check, lookBackMs }, site: event.site });
  }
}

/** A poll runs often and its next run is its retry, so it takes no slot and reports only trouble. */
export function pollDefaults({ deadline: _deadline, pool: _pool, retry: _retry, ...defaults }: Defaults): Defaults {
  const notify = defaults.notify
    ?.map(({ channel, on }) => ({ channel, on: on.filter((kind) => kind === "failure" || kind === "timeout") }))
    .filter(({ on }) => on.length > 0);
  return { ...defaults, notify };
}
