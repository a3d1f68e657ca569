// The one description of a manifest: its types, the check of one that comes from outside, and `diff` follow from it.
//
// A manifest is plain JSON, with durations in milliseconds (in fields that end in `Ms`), dates as yyyy-MM-dd, times of
// day as minutes past midnight and weekdays from 1 (Monday) to 7.
//
// Make a new field `.optional()`, and leave it out when it is not set. Stored manifests then still open, and the tasks
// that do not use it keep their versions.
import { z } from "zod";
import { isTimeZone } from "../time/zone-rules.ts";
import { type JsonObject, MANIFEST_FORMAT, NOTICE_KINDS } from "./constants.ts";
import { LIMITS } from "./limits.ts";
import { fieldsOf } from "./option.ts";
import { TASK_OPTIONS } from "./task-options.ts";
import {
  minuteOfDay as at,
  cosmetic,
  dateSchema as date,
  delayMs,
  descriptionSchema,
  dimensionNameSchema,
  durationMs,
  grainSchema as grain,
  joinSchema as join,
  memberTextSchema,
  monthDaySchema,
  nameSchema as name,
  poolsSchema,
  unitSchema,
} from "./values.ts";

const whole = (least: number, most: number): z.ZodInt => z.int().min(least).max(most);
const someOf = <Item extends z.ZodType>(item: Item, most: number): z.ZodArray<Item> => z.array(item).min(1).max(most);

const description = cosmetic(descriptionSchema);
const path = cosmetic(z.string().max(1000));
const timeZone = z.string().refine(isTimeZone, "is not an IANA zone.");
const between = z.tuple([at, at]);
const json = z.record(z.string(), z.unknown()) as z.ZodType<JsonObject>;
const triggerName = z
  .string()
  .refine((text) => z.array(name).max(2).safeParse(text.split("/")).success, "is not a name.");
const dates = z.array(date).max(LIMITS.calendarDates);
const monthDays = someOf(monthDaySchema, 32);
const taskNames = someOf(name, LIMITS.tasks);
const outcome = z.enum(["succeeded", "failed", "always"]);

/** Names of dimensions, sorted. */
const per = someOf(dimensionNameSchema, LIMITS.dimensionsInTask).optional();

export const dimension = z.strictObject({
  name: dimensionNameSchema,
  description,
  /** Sorted. `null` if its members come from a list or by the API. */
  values: someOf(memberTextSchema, LIMITS.members).nullable(),
});

export const reference = z.strictObject({ project: name, name });

export const calendar = z.strictObject({
  name,
  description,
  weekdays: z.array(whole(1, 7)).max(7),
  except: dates,
  plus: dates,
  /** The first day whose holidays are listed. Absent, the list has no start. */
  knownFrom: date.optional(),
  /** The last day whose holidays are listed. Absent, the list never runs out. */
  knownThrough: date.optional(),
});

const recurrence = z.discriminatedUnion("every", [
  z.strictObject({ every: z.literal("minute"), step: whole(1, 1440), between }),
  z.strictObject({ every: z.literal("hour"), step: whole(1, 24), between }),
  z.strictObject({ every: z.literal("hours"), hours: someOf(whole(0, 23), 24), minute: whole(0, 59) }),
  z.strictObject({ every: z.literal("day"), at }),
  z.strictObject({ every: z.literal("week"), on: someOf(whole(1, 7), 7), at }),
  z.strictObject({ every: z.literal("month"), on: monthDays, at }),
  z.strictObject({ every: z.literal("year"), months: someOf(whole(1, 12), 12), on: monthDays, at }),
  z.strictObject({ every: z.literal("once"), date, second: whole(0, 86_399) }),
  z.strictObject({ every: z.literal("cron"), cron: z.string().max(1000) }),
]);

export const schedule = z.strictObject({
  name,
  description,
  recurrence,
  timeZone,
  for: z.enum(["current", "previous"]),
  /** Held whole, so that a schedule's past can be read after its calendar changes. */
  calendar: calendar.nullable(),
  roll: z.enum(["next", "previous", "skip"]),
  effective: z.strictObject({ from: date.nullable(), through: date.nullable() }),
  catchUp: z.enum(["all", "latest", "none"]),
  /** Absent, a period is as long as its key says. */
  covers: z.enum(["week", "month", "quarter", "year"]).optional(),
});

export const event = z.strictObject({
  name,
  description,
  /** `null` makes the event a queue. */
  cycle: grain.nullable(),
  validForMs: durationMs.nullable(),
  timeZone,
  /** JSON Schema, draft 2020-12. */
  payload: json.nullable(),
  /** How far ahead of now the period of an occurrence may start. */
  aheadAtMostMs: durationMs.optional(),
  per,
});

export const channel = z.strictObject({
  name,
  kind: name,
  perMinute: z.number().positive(),
  /** Each notice is sent by itself, even in a flood. */
  digest: z.literal(false).optional(),
  /** Its service keeps an incident open until it is resolved. */
  incidents: z.literal(true).optional(),
  /** It names environment variables for secrets, and never holds one. */
  settings: json,
});

const edge = z.strictObject({
  /** The key under which the node's `input` holds this result. */
  as: z.string(),
  node: name,
  on: outcome,
  /** After a branch: taken only if the branch chose this case. */
  when: z.string().nullable(),
});

const retry = z.strictObject({
  /** Counts the first try. */
  attempts: whole(1, LIMITS.attempts),
  delayMs,
  /** What each delay is multiplied by to give the next. */
  backoff: z.number().min(1).max(100),
  maxDelayMs: delayMs,
});

export const node = z.strictObject({
  name,
  kind: name,
  /** The code or script, for operators to read. */
  source: z.string(),
  after: z.array(edge),
  join,
  retry,
  /** For one attempt. */
  timeoutMs: durationMs.nullable(),
  optional: z.boolean(),
  idempotent: z.boolean(),
  /** Short and idempotent, so it runs as a local activity. */
  quick: z.boolean(),
  disabled: z.boolean(),
  /** `null` is the task's. */
  resourceGroup: name.nullable(),
  invokes: reference.nullable(),
  /** Who alone may answer its question. */
  approvers: z.array(z.string().min(1).max(100)).min(1).max(100).optional(),
  /** It runs once the run's other nodes have ended, in whatever way. */
  finally: z.literal(true).optional(),
  /** It gets a new process of its own, with this much memory at most. */
  isolate: z.strictObject({ memoryMiB: whole(LIMITS.minMemoryMiB, LIMITS.maxMemoryMiB).nullable() }).optional(),
});

const pieceName = z.string().regex(/^[^\0\p{Cs}]{1,800}$/u, "is not the name of a piece of code.");
const pieceFields = {
  hash: z.string().max(100),
  /** For people to read. `null` for a data file, and for code that is too long. */
  source: z.string().nullable(),
  /** The names of the pieces that it uses itself. */
  uses: z.array(pieceName),
};

/** A piece of the project's code, such as `lib/rates.ts: convert`, or a package, such as `package zod`. */
export const code = z.strictObject({ name: pieceName, ...pieceFields });

export const task = z.strictObject({
  name,
  /** The declaring module, from the project's root, with forward slashes. */
  file: path,
  /** The folder of `file` under `definitions/`; empty at the top. */
  folder: path,
  ...fieldsOf(TASK_OPTIONS),
  /** JSON Schema, with the defaults in it. */
  params: json.nullable(),
  notify: z.array(z.strictObject({ channel: name, on: z.array(z.enum(NOTICE_KINDS)) })),
  /** Set on the task that runs an event's poll: that event's name. */
  polls: name.nullable(),
  /** Set on the task that runs a dimension's list: that dimension's name. */
  lists: dimensionNameSchema.optional(),
  per,
  /** Every node comes after those that it waits for. */
  nodes: someOf(node, LIMITS.nodesInTask),
  /** Its own code, with a hash that covers every piece that it reaches. Only a project loaded from files has it. */
  code: z.strictObject(pieceFields).optional(),
});

export const group = z.strictObject({ name, description, tasks: taskNames });

export const plan = z.strictObject({ name, description, file: path, groups: z.array(group) });

const window = z
  .strictObject({ unit: z.union([unitSchema, z.strictObject({ calendar: name })]), from: z.int(), to: z.int() })
  .nullable();

const input = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("event"), event: reference, window }),
  z.strictObject({
    kind: z.literal("tasks"),
    /** One task, or the tasks of `group`. */
    tasks: someOf(reference, LIMITS.tasks),
    /** As `plan/group`. */
    group: triggerName.nullable(),
    on: outcome,
    window,
  }),
]);

export const trigger = z.strictObject({
  /** `plan/group` for a group's trigger, and the task's name for a task's own. */
  name: triggerName,
  plan: name.nullable(),
  tasks: taskNames,
  /** Schedule names. */
  on: z.array(name).max(LIMITS.schedulesInTrigger),
  after: z.array(input).max(LIMITS.inputsInTrigger),
  join,
  ifNotReady: z.enum(["wait", "skip"]),
  waitAtMostMs: durationMs.nullable(),
  match: z.enum(["period", "latest"]),
  reuse: z.boolean(),
  /** As declared: the default depends on the inputs, which other projects may hold. */
  cycle: grain.nullable(),
});

/** Checks the shape only: `checkManifest` checks the rest. */
export const manifestSchema = z.strictObject({
  format: z.literal(MANIFEST_FORMAT),
  project: name,
  /** The one that it was loaded in, if the project declares any. */
  environment: z.strictObject({ name, values: json }).optional(),
  timeZone,
  /** Slots, by pool name. */
  pools: poolsSchema,
  calendars: z.array(calendar),
  schedules: z.array(schedule),
  events: z.array(event),
  dimensions: z.array(dimension).optional(),
  channels: z.array(channel),
  tasks: z.array(task),
  plans: z.array(plan),
  triggers: z.array(trigger),
  /** The pieces that its tasks reach. */
  code: z.array(code).optional(),
});

/** Each kind of declaration that `diff` lists. */
export const SCHEMAS = {
  project: manifestSchema,
  calendar,
  schedule,
  event,
  dimension,
  channel,
  code,
  plan,
  group,
  task,
  node,
  trigger,
};
