import type { z } from "zod";
import type { Grain, Json, Unit } from "../rules/manifest.ts";
import type { CalendarHandle } from "./calendar.ts";
import { Declaration, nameOf, optionOf } from "./declaration.ts";
import type { Duration } from "./duration.ts";
import { type EventInput, Input } from "./input.ts";
import type { PollOptions } from "./kinds/poll.ts";
import { type Site, siteOf } from "./site.ts";

export interface EventOptions<Schema extends z.ZodType = z.ZodType> {
  /** The kind of period that an occurrence has. Without it the event is a queue. */
  cycle?: Grain;
  /** How long an occurrence counts after it was received. By default, for ever. */
  validFor?: Duration;
  payload?: Schema;
  /** Looks for occurrences on a schedule, for a source that cannot send them. */
  poll?: PollOptions<NoInfer<z.input<Schema>>>;
  timeZone?: string;
  description?: string;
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

/** Declares something that happens outside, which triggers can wait for. */
export function event<Schema extends z.ZodType = z.ZodType<Json, Json>>(
  name: string,
  options: EventOptions<Schema> = {},
): EventHandle<z.output<Schema>, z.input<Schema>> {
  return new EventHandle(name, options, siteOf(event));
}

/** Refers to an event of another project in the same installation. `payload` types it for this project's nodes. */
export function externalEvent<Schema extends z.ZodType = z.ZodType<Json, Json>>(
  project: string,
  name: string,
  options: { payload?: Schema } = {},
): EventHandle<z.output<Schema>, z.input<Schema>> {
  return new EventHandle(name, options, siteOf(externalEvent), nameOf(project));
}
