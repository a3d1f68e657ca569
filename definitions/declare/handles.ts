// What `task`, `event` and `channel` return. These are apart from those functions, which know every built-in kind, so that
// a kind can name them.
import type { z } from "zod";
import type { Json, JsonObject, Unit } from "../../rules/manifest.ts";
import type { CalendarHandle } from "./calendar-handle.ts";
import { Declaration, optionOf } from "./declaration.ts";
import { type EventInput, Input, Runnable } from "./input.ts";
import type { Site } from "./site.ts";

/** A declared task. `Outputs` is by node name, and `Params` is what a caller may give. */
export class TaskHandle<Outputs = JsonObject, Params = JsonObject> extends Runnable {
  declare readonly types?: (params: Params) => Outputs;
  readonly kind = "task";
  /** `null` unless the task is another project's. */
  readonly project: string | null;

  constructor(name: string, options: unknown, site: Site, project: string | null = null) {
    super(name, options, site);
    this.project = project;
  }
}

/** `Payload` is what a node reads, and `Sent` what a sender gives. */
export class EventHandle<Payload = Json, Sent = Json> extends Declaration {
  declare readonly types?: (sent: Sent) => Payload;
  readonly kind = "event";
  /** `null` unless the event is another project's. */
  readonly project: string | null;

  constructor(name: string, options: unknown, site: Site, project: string | null = null) {
    super(name, options, site);
    this.project = project;
  }

  /** Turns what was sent into what a node reads. */
  get payloadSchema(): z.ZodType<Payload> | undefined {
    return optionOf(this.options, "payload") as z.ZodType<Payload> | undefined;
  }

  /** Waits for whole units counted from the one that holds the period: `over("day", -6, 0)` is seven days. */
  over(unit: Unit | CalendarHandle, from: number, to?: number): EventInput {
    return new Input(this).over(unit, from, to);
  }
}

/** A declared channel. Name it in a task's `notify`, or in a `node.notify`. */
export class ChannelHandle extends Declaration {
  readonly kind = "channel";
}
