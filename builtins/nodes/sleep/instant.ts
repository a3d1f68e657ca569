import { z } from "zod";
import { instantOfWall, type NodeJob, wallAt } from "../../../extend.ts";

const DAY_MS = 86_400_000;
const timeOfDaySchema = z.iso.time({ precision: -1 });

/** A date and time without an offset would mean another instant on each worker. */
export const untilSchema = z.union([
  timeOfDaySchema,
  z.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

/** A time of day counts from when the run fell due, so that a run which is late does not sleep until tomorrow. */
export function instantOf(until: Date | string, { dueAt, timeZone }: Pick<NodeJob, "dueAt" | "timeZone">): number {
  if (!timeOfDaySchema.safeParse(until).success) return new Date(until).getTime();
  const wall = Math.floor(wallAt(dueAt, timeZone) / DAY_MS) * DAY_MS + Date.parse(`1970-01-01T${until}Z`);
  const thatDay = instantOfWall(wall, timeZone);
  return thatDay >= dueAt ? thatDay : instantOfWall(wall + DAY_MS, timeZone);
}
