import { z } from "zod";
import { durationSchema } from "../../rules/manifest/duration.ts";
import { descriptionSchema, grainSchema } from "../../rules/manifest/values.ts";
import type { EventSpec } from "../../rules/manifest.ts";
import { optionOf } from "../declare/declaration.ts";
import type { EventHandle } from "../declare/handles.ts";
import type { Report } from "../options/faults.ts";
import { readOptions } from "../options/read-options.ts";
import { jsonSchemaOfZod, zoneSchema } from "../options/values.ts";
import type { Compilation } from "./compilation.ts";
import { compilePer, perSchema } from "./dimension.ts";
import { MAX_POLLED_EVENT_NAME, PollTask, pollSchema } from "./poll.ts";

const eventOptions = z.strictObject({
  description: descriptionSchema.optional(),
  cycle: grainSchema.optional(),
  validFor: durationSchema.optional(),
  aheadAtMost: durationSchema.optional(),
  timeZone: zoneSchema.optional(),
  payload: jsonSchemaOfZod.optional(),
  per: perSchema.optional(),
  poll: pollSchema.optional(),
});

export function compileEvent(handle: EventHandle, compilation: Compilation, report: Report): EventSpec {
  const options = readOptions(eventOptions, handle.options, report);
  const spec: EventSpec = {
    name: handle.name,
    description: options.description ?? "",
    // A faulty cycle must not make the event a queue, which would cause further faults.
    cycle: options.cycle ?? (optionOf(handle.options, "cycle") === undefined ? null : "day"),
    validForMs: options.validFor ?? null,
    timeZone: options.timeZone ?? compilation.timeZone,
    payload: options.payload ?? null,
    ...(options.aheadAtMost !== undefined && { aheadAtMostMs: options.aheadAtMost }),
    ...compilePer(options.per, compilation),
  };
  if (options.poll && [...spec.name].length > MAX_POLLED_EVENT_NAME) {
    report(`an event with a poll has a name of at most ${MAX_POLLED_EVENT_NAME} characters. Shorten it.`);
  }
  if (options.poll) compilation.include(new PollTask(handle, spec, { ...options.poll, per: options.per }));
  return spec;
}
