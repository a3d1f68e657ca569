import { z } from "zod";

/** Text without an offset would mean another instant on each worker. */
export const instantSchema = z.union([
  z.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);
