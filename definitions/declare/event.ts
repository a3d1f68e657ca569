import type { z } from "zod";
import type { PollOptions } from "../../builtins/nodes/poll/declare.ts";
import type { Duration } from "../../rules/manifest/duration.ts";
import type { Grain, Json } from "../../rules/manifest.ts";
import { nameOf, type OneOrMore } from "./declaration.ts";
import { EventHandle } from "./handles.ts";
import type { DimensionHandle } from "./partition.ts";
import { siteOf } from "./site.ts";

/** What `event` takes. */
export interface EventOptions<Schema extends z.ZodType = z.ZodType> {
  /** The kind of period that an occurrence has. Without it the event is a queue. */
  cycle?: Grain;
  /** How long an occurrence counts after it was received. By default, for ever. */
  validFor?: Duration;
  /** An occurrence whose period starts further ahead than this is refused as a slip of the date. By default, 100 days. */
  aheadAtMost?: Duration;
  payload?: Schema;
  /** Up to three dimensions. Each occurrence is then sent for one member of each. */
  per?: OneOrMore<DimensionHandle>;
  /** Looks for occurrences on a schedule, for a source that cannot send them. */
  poll?: PollOptions<NoInfer<z.input<Schema>>>;
  timeZone?: string;
  description?: string;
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
