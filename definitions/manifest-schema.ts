// The shape of a manifest that comes from outside. Keys are in the order that `compile` writes them, which parsing
// then keeps, so a task has the same digest on both sides of the API.
import { z } from "zod";
import { type JsonObject, MANIFEST_FORMAT, type Manifest, PRIORITIES } from "../rules/manifest.ts";
import { NOTICE_KINDS } from "./channel.ts";
import { LIMITS } from "./limits.ts";
import {
  dateSchema as date,
  descriptionSchema as description,
  grainSchema as grain,
  joinSchema as join,
  labelSchema,
  logLevelSchema,
  modeSchema,
  monthDaySchema,
  nameSchema as name,
  overlapSchema,
  poolsSchema,
  zoneSchema as timeZone,
  unitSchema,
} from "./values.ts";

const whole = (least: number, most: number): z.ZodInt => z.int().min(least).max(most);
const someOf = <Item extends z.ZodType>(item: Item, most: number): z.ZodArray<Item> => z.array(item).min(1).max(most);

const delay = whole(0, LIMITS.durationDays * 86_400_000);
const duration = delay.min(1).nullable();
const at = whole(0, 1439);
const between = z.tuple([at, at]);
const path = z.string().max(1000);
const json = z.record(z.string(), z.unknown()) as z.ZodType<JsonObject>;
const reference = z.strictObject({ project: name, name });
const outcome = z.enum(["succeeded", "failed", "always"]);
const triggerName = z
  .string()
  .refine((text) => z.array(name).max(2).safeParse(text.split("/")).success, "is not a name.");
const dates = z.array(date).max(LIMITS.calendarDates);
const monthDays = someOf(monthDaySchema, 32);

const calendar = z.strictObject({
  name,
  description,
  weekdays: z.array(whole(1, 7)).max(7),
  except: dates,
  plus: dates,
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

const schedule = z.strictObject({
  name,
  description,
  recurrence,
  timeZone,
  for: z.enum(["current", "previous"]),
  calendar: calendar.nullable(),
  roll: z.enum(["next", "previous", "skip"]),
  effective: z.strictObject({ from: date.nullable(), through: date.nullable() }),
  catchUp: z.enum(["all", "latest", "none"]),
});

const event = z.strictObject({
  name,
  description,
  cycle: grain.nullable(),
  validForMs: duration,
  timeZone,
  payload: json.nullable(),
});

const channel = z.strictObject({ name, kind: name, perMinute: z.number().positive(), settings: json });

const node = z.strictObject({
  name,
  kind: name,
  source: z.string(),
  after: z.array(z.strictObject({ as: z.string(), node: name, on: outcome, when: z.string().nullable() })),
  join,
  retry: z.strictObject({
    attempts: whole(1, LIMITS.attempts),
    delayMs: delay,
    backoff: z.number().min(1).max(100),
    maxDelayMs: delay,
  }),
  timeoutMs: duration,
  optional: z.boolean(),
  idempotent: z.boolean(),
  quick: z.boolean(),
  disabled: z.boolean(),
  resourceGroup: name.nullable(),
  invokes: reference.nullable(),
});

const task = z.strictObject({
  name,
  description,
  file: path,
  folder: path,
  owner: labelSchema.nullable(),
  tags: z.array(labelSchema).max(LIMITS.tags),
  renamedFrom: name.nullable(),
  mode: modeSchema,
  priority: z.enum(PRIORITIES),
  overlap: overlapSchema,
  afterPrevious: z.boolean(),
  timeoutMs: duration,
  deadline: z.strictObject({ afterMs: delay, at: at.nullable() }).nullable(),
  logLevel: logLevelSchema,
  resourceGroup: name.nullable(),
  pool: name.nullable(),
  params: json.nullable(),
  notify: z.array(z.strictObject({ channel: name, on: z.array(z.enum(NOTICE_KINDS)) })),
  polls: name.nullable(),
  nodes: someOf(node, LIMITS.nodesInTask),
});

const taskNames = someOf(name, LIMITS.tasks);
const plan = z.strictObject({
  name,
  description,
  file: path,
  groups: z.array(z.strictObject({ name, description, tasks: taskNames })),
});

const window = z
  .strictObject({ unit: z.union([unitSchema, z.strictObject({ calendar: name })]), from: z.int(), to: z.int() })
  .nullable();

const input = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("event"), event: reference, window }),
  z.strictObject({
    kind: z.literal("tasks"),
    tasks: someOf(reference, LIMITS.tasks),
    group: triggerName.nullable(),
    on: outcome,
    window,
  }),
]);

const trigger = z.strictObject({
  name: triggerName,
  plan: name.nullable(),
  tasks: taskNames,
  on: z.array(name).max(LIMITS.schedulesInTrigger),
  after: z.array(input).max(LIMITS.inputsInTrigger),
  join,
  ifNotReady: z.enum(["wait", "skip"]),
  waitAtMostMs: duration,
  match: z.enum(["period", "latest"]),
  reuse: z.boolean(),
  cycle: grain.nullable(),
});

/** Checks the shape only: `checkManifest` checks the rest. */
export const manifestSchema: z.ZodType<Manifest> = z.strictObject({
  format: z.literal(MANIFEST_FORMAT),
  project: name,
  timeZone,
  pools: poolsSchema,
  calendars: z.array(calendar),
  schedules: z.array(schedule),
  events: z.array(event),
  channels: z.array(channel),
  tasks: z.array(task),
  plans: z.array(plan),
  triggers: z.array(trigger),
});
