import type { Outcome, Unit } from "../rules/manifest.ts";
import type { CalendarHandle } from "./calendar.ts";
import { Declaration, type OneOrMore } from "./declaration.ts";
import type { Duration } from "./duration.ts";
import type { EventHandle } from "./event.ts";
import type { GroupHandle } from "./plan.ts";
import type { ScheduleHandle } from "./schedule.ts";
import type { TaskHandle } from "./task.ts";

export interface Window {
  unit: Unit | CalendarHandle;
  from: number;
  to: number;
}

/** Something that a trigger waits for, with the outcome and the window that it wants. */
export class Input {
  readonly source: Declaration;
  readonly on: Outcome;
  readonly window: Window | null;

  constructor(source: Declaration, on: Outcome = "succeeded", window: Window | null = null) {
    this.source = source;
    this.on = on;
    this.window = window;
  }

  /** Waits for whole units counted from the one that holds the period: `over("day", -6, 0)` is seven days. */
  over(unit: Unit | CalendarHandle, from: number, to: number = from): Input {
    return new Input(this.source, this.on, { unit, from, to });
  }

  /** Failed or terminated: any of its tasks, in any period of the window. */
  get failed(): Input {
    return new Input(this.source, "failed", this.window);
  }

  /** Ended in any way, skipped included. */
  get always(): Input {
    return new Input(this.source, "always", this.window);
  }
}

/** A task or a group. As an input by itself, it means "succeeded". */
export abstract class Runnable extends Declaration {
  /** Waits for whole units counted from the one that holds the period: `over("day", -6, 0)` is seven days. */
  over(unit: Unit | CalendarHandle, from: number, to?: number): Input {
    return new Input(this).over(unit, from, to);
  }

  /** Failed or terminated: any of its tasks, in any period of the window. */
  get failed(): Input {
    return new Input(this).failed;
  }

  /** Ended in any way, skipped included. */
  get always(): Input {
    return new Input(this).always;
  }
}

/** An event has a window, but no outcome. */
export type EventInput = Omit<Input, "failed" | "always" | "over">;

export type TriggerInput = TaskHandle<unknown, never> | GroupHandle | EventHandle<unknown, never> | Input | EventInput;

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
