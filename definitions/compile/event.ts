import { z } from "zod";
import type { EventSpec } from "../../rules/manifest.ts";
import { optionOf } from "../declaration.ts";
import { durationSchema } from "../duration.ts";
import type { EventHandle } from "../event.ts";
import type { Report } from "../faults.ts";
import { PollTask, pollSchema } from "../kinds/poll.ts";
import { readOptions } from "../read-options.ts";
import { descriptionSchema, grainSchema, jsonSchemaOfZod, zoneSchema } from "../values.ts";
import type { Compilation } from "./compilation.ts";

const eventOptions = z.strictObject({
  description: descriptionSchema.optional(),
  cycle: grainSchema.optional(),
  validFor: durationSchema.optional(),
  timeZone: zoneSchema.optional(),
  payload: jsonSchemaOfZod.optional(),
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
  };
  if (options.poll) compilation.include(new PollTask(handle, spec, options.poll));
  return spec;
}
