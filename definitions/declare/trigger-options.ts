import type { Duration } from "../../rules/manifest/duration.ts";
import type { OneOrMore } from "./declaration.ts";
import type { EventHandle } from "./handles.ts";
import type { EventInput, Input, Runnable } from "./input.ts";
import type { ScheduleHandle } from "./schedule.ts";

/** Something that a trigger can wait for in `after`: a task, a group, an event, or a condition on one. */
export type TriggerInput = Runnable | EventHandle<unknown, never> | Input | EventInput;

/** When a group, or a task by itself, starts. */
export interface TriggerOptions {
  /** Alone: start then. With `after`: not before then. */
  on?: OneOrMore<ScheduleHandle>;
  after?: OneOrMore<TriggerInput>;
  join?: "all" | "any";
  /** With `on` and `after`. `"skip"` judges at the scheduled time only. */
  ifNotReady?: "wait" | "skip";
  /** With `on`. A run still waiting this long after its scheduled time fails. */
  waitAtMost?: Duration;
  match?: "period" | "latest";
  /** With `match: "latest"`: an input may fire the trigger more than once. */
  reuse?: boolean;
  /** Without `on`. By default the coarsest among the inputs. */
  cycle?: "minute" | "hour" | "day";
}
