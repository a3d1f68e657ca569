// What declarations compile to: plain JSON with every default filled in, durations in milliseconds,
// dates as yyyy-MM-dd, times of day as minutes past midnight and weekdays from 1 (Monday) to 7.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

export type Grain = "minute" | "hour" | "day";
export type Unit = Grain | "week" | "month" | "year";
export type Mode = "normal" | "dry-run" | "paused";
export type LogLevel = "debug" | "info" | "warn" | "error";
export const PRIORITIES = ["highest", "high", "normal", "low", "lowest"] as const;
export type Priority = (typeof PRIORITIES)[number];

export const MANIFEST_FORMAT = 1;

export interface Manifest {
  format: typeof MANIFEST_FORMAT;
  project: string;
  timeZone: string;
  /** Slots, by pool name. */
  pools: Record<string, number>;
  calendars: CalendarSpec[];
  schedules: ScheduleSpec[];
  events: EventSpec[];
  channels: ChannelSpec[];
  tasks: TaskSpec[];
  plans: PlanSpec[];
  triggers: TriggerSpec[];
}

export interface CalendarSpec {
  name: string;
  description: string;
  weekdays: number[];
  except: string[];
  plus: string[];
}

export type MonthDay = number | "last";

export type Recurrence =
  | { every: "minute"; step: number; between: [number, number] }
  | { every: "hour"; step: number; between: [number, number] }
  | { every: "hours"; hours: number[]; minute: number }
  | { every: "day"; at: number }
  | { every: "week"; on: number[]; at: number }
  | { every: "month"; on: MonthDay[]; at: number }
  | { every: "year"; months: number[]; on: MonthDay[]; at: number }
  | { every: "once"; date: string; second: number }
  | { every: "cron"; cron: string };

export interface ScheduleSpec {
  name: string;
  description: string;
  recurrence: Recurrence;
  timeZone: string;
  for: "current" | "previous";
  /** Held whole, so that a schedule's past can be read after its calendar changes. */
  calendar: CalendarSpec | null;
  roll: "next" | "previous" | "skip";
  effective: { from: string | null; through: string | null };
  catchUp: "all" | "latest" | "none";
}

export interface EventSpec {
  name: string;
  description: string;
  /** `null` makes the event a queue. */
  cycle: Grain | null;
  validForMs: number | null;
  timeZone: string;
  /** JSON Schema, draft 2020-12. */
  payload: JsonObject | null;
}

/** Where notices go. `settings` names environment variables for secrets, and never holds one. */
export interface ChannelSpec {
  name: string;
  kind: string;
  perMinute: number;
  settings: JsonObject;
}

export type NoticeKind = "failure" | "retry" | "timeout" | "dirty-rows" | "success" | "deadline";

export interface RetrySpec {
  /** Counts the first try. */
  attempts: number;
  delayMs: number;
  /** What each delay is multiplied by to give the next. */
  backoff: number;
  maxDelayMs: number;
}

/** A task or an event, in this project or another. */
export interface Reference {
  project: string;
  name: string;
}

export interface EdgeSpec {
  /** The key under which the node's `input` holds this result. */
  as: string;
  node: string;
  on: "succeeded" | "failed" | "always";
  /** After a branch: taken only if the branch chose this case. */
  when: string | null;
}

export interface NodeSpec {
  name: string;
  kind: string;
  /** The code or script, for operators to read. */
  source: string;
  after: EdgeSpec[];
  join: "all" | "any";
  retry: RetrySpec;
  /** For one attempt. */
  timeoutMs: number | null;
  optional: boolean;
  idempotent: boolean;
  /** Short and idempotent, so it runs as a local activity. */
  quick: boolean;
  disabled: boolean;
  /** `null` is the task's. */
  resourceGroup: string | null;
  invokes: Reference | null;
}

/** `afterMs` past the time the period is due; with `at`, the first such time of day from then on. */
export interface DeadlineSpec {
  afterMs: number;
  at: number | null;
}

export interface TaskSpec {
  name: string;
  description: string;
  /** The declaring module, from the project's root, with forward slashes. */
  file: string;
  /** The folder of `file` under `definitions/`; empty at the top. */
  folder: string;
  owner: string | null;
  tags: string[];
  renamedFrom: string | null;
  mode: Mode;
  priority: Priority;
  overlap: "queue" | "parallel" | "skip" | "newest";
  afterPrevious: boolean;
  /** For the whole run, from its start. */
  timeoutMs: number | null;
  deadline: DeadlineSpec | null;
  logLevel: LogLevel;
  resourceGroup: string | null;
  pool: string | null;
  /** JSON Schema, with the defaults in it. */
  params: JsonObject | null;
  notify: { channel: string; on: NoticeKind[] }[];
  /** Set on the task that runs an event's poll: that event's name. */
  polls: string | null;
  /** Every node comes after those that it waits for. */
  nodes: NodeSpec[];
}

export interface GroupSpec {
  name: string;
  description: string;
  tasks: string[];
}

export interface PlanSpec {
  name: string;
  description: string;
  file: string;
  groups: GroupSpec[];
}

export interface WindowSpec {
  unit: Unit | { calendar: string };
  from: number;
  to: number;
}

export type Outcome = "succeeded" | "failed" | "always";

export type InputSpec =
  | { kind: "event"; event: Reference; window: WindowSpec | null }
  /** One task, or the tasks of the group that `group` names as `plan/group`. */
  | { kind: "tasks"; tasks: Reference[]; group: string | null; on: Outcome; window: WindowSpec | null };

/** Only groups and tasks that have `on` or `after` have a trigger. */
export interface TriggerSpec {
  /** `plan/group` for a group's trigger, and the task's name for a task's own. */
  name: string;
  plan: string | null;
  tasks: string[];
  /** Schedule names. */
  on: string[];
  after: InputSpec[];
  join: "all" | "any";
  ifNotReady: "wait" | "skip";
  waitAtMostMs: number | null;
  match: "period" | "latest";
  reuse: boolean;
  /** As declared: the default depends on the inputs, which other projects may hold. */
  cycle: Grain | null;
}
