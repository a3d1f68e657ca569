import type { Outcome, Unit } from "../../rules/manifest.ts";
import type { CalendarHandle } from "./calendar-handle.ts";
import { Declaration } from "./declaration.ts";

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
