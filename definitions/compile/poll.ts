import { z } from "zod";
import { CYCLE_MS, type PollOptions, pollKind } from "../../builtins/nodes/poll/declare.ts";
import { POLL_SUFFIX } from "../../rules/manifest/constants.ts";
import { delaySchema } from "../../rules/manifest/duration.ts";
import { LIMITS } from "../../rules/manifest/limits.ts";
import type { EventSpec } from "../../rules/manifest.ts";
import type { EventHandle } from "../declare/handles.ts";
import { OwnTask } from "../declare/task.ts";
import { codeSchema } from "../options/computed.ts";
import type { Defaults } from "./task-defaults.ts";

export const MAX_POLLED_EVENT_NAME = LIMITS.nameLength - POLL_SUFFIX.length;

/** The task checks `on`, `timeout` and `resourceGroup`. */
export const pollSchema = z.strictObject({
  on: z.custom((value) => value !== undefined),
  check: codeSchema<PollOptions["check"]>(),
  lookBack: delaySchema.optional(),
  timeout: z.unknown().optional(),
  resourceGroup: z.unknown().optional(),
});

/** The task that runs an event's poll. */
export class PollTask extends OwnTask {
  readonly polls: string;

  constructor(event: EventHandle, spec: EventSpec, poll: z.output<typeof pollSchema> & { per: unknown }) {
    const { check, lookBack, timeout = "10m", ...options } = poll;
    const description = `Looks for occurrences of the event "${event.name}".`;
    super(event.name + POLL_SUFFIX, { ...options, description, timeout, overlap: "skip", nodes() {} }, event.site);
    this.polls = event.name;
    const lookBackMs = lookBack ?? (spec.cycle === "minute" ? CYCLE_MS.hour : CYCLE_MS.day);
    this.nodes.push({ name: "poll", kind: pollKind, options: { event, spec, check, lookBackMs }, site: event.site });
  }
}

/** A poll runs often and its next run is its retry, so it takes no slot and reports only trouble and its end. */
export function pollDefaults({ deadline: _deadline, pool: _pool, retry: _retry, ...defaults }: Defaults): Defaults {
  const notify = defaults.notify
    ?.map(({ channel, on }) => ({
      channel,
      on: on.filter((kind) => ["failure", "timeout", "recovered"].includes(kind)),
    }))
    .filter(({ on }) => on.length > 0);
  return { ...defaults, notify };
}
