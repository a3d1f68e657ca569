// A task's options. An entry here is all that an option needs, besides the rule that reads it: the type that `task()`
// takes, the check, the field in the manifest and the lines in `diff` all follow from it.
import { z } from "zod";
import { PRIORITIES } from "./constants.ts";
import { type Duration, delaySchema, durationSchema } from "./duration.ts";
import { LIMITS } from "./limits.ts";
import { option, written } from "./option.ts";
import { delayMs, descriptionSchema, durationMs, labelSchema, minuteOfDay, nameSchema, timeSchema } from "./values.ts";

const tags = z.array(labelSchema).max(LIMITS.tags);
const readTags = written<readonly string[]>()(tags.transform((given) => [...new Set(given)].sort()));
const readDuration = written<Duration>()(durationSchema);

/** `afterMs` past the time the period is due; with `at`, the first such time of day from then on. */
const deadline = z.strictObject({ afterMs: delayMs, at: minuteOfDay.nullable() });
const readDeadline = written<string | { after: Duration; at?: string }>()(
  z.union(
    [
      timeSchema.transform((at) => ({ afterMs: 0, at })),
      z
        .strictObject({ after: delaySchema, at: timeSchema.optional() })
        .transform(({ after, at }) => ({ afterMs: after, at: at ?? null })),
    ],
    { error: 'is not a deadline. Write one like "06:00" or { after: "90m" }.' },
  ),
);

/** The options that `config({ defaults })` can also set, for a whole project. */
export const INHERITED_OPTIONS = {
  owner: option(labelSchema, { unset: null, cosmetic: true }),
  tags: option(tags, { read: readTags, unset: [] as string[], cosmetic: true }),
  mode: option(z.enum(["normal", "dry-run", "paused"]), { unset: "normal" }),
  priority: option(z.enum(PRIORITIES), { unset: "normal" }),
  overlap: option(z.enum(["queue", "parallel", "skip", "newest"]), { unset: "queue" }),
  /** For the whole run, from its start. */
  timeout: option(durationMs, { field: "timeoutMs", read: readDuration, unset: null }),
  /** When a period must be done: the next such time of day after it is due, or `after` that long. */
  deadline: option(deadline, { read: readDeadline, unset: null }),
  logLevel: option(z.enum(["debug", "info", "warn", "error"]), { unset: "info" }),
  resourceGroup: option(nameSchema, { unset: null }),
  /** One of `config({ pools })`. */
  pool: option(nameSchema, { unset: null }),
};

/** The options that only a task itself can set. */
export const OWN_OPTIONS = {
  description: option(descriptionSchema, { unset: "", cosmetic: true }),
  /** The task's former name, whose history and dependants it keeps. */
  renamedFrom: option(nameSchema, { unset: null, cosmetic: true }),
  /** Each run waits until the previous period has succeeded. */
  afterPrevious: option(z.boolean(), { unset: false }),
  /** The most runs of it that are under way at once, over all its partitions. By default there is no limit. */
  concurrency: option(z.int().min(1).max(LIMITS.poolSlots)),
};

export const TASK_OPTIONS = { ...OWN_OPTIONS, ...INHERITED_OPTIONS };
