import { z } from "zod";
import { defineFormat } from "../../../extend.ts";
import { encodingSchema } from "../text-file.ts";

export interface JsonLinesOptions {
  encoding?: string | undefined;
  /** Which numbers are kept as their text: those that a double would round, or also those such as 1.50. */
  keep: "value" | "spelling";
}

export const jsonLines = defineFormat({
  name: "jsonLines",
  extensions: ["jsonl", "ndjson", "json"],
  gzip: true,
  options: z.strictObject({
    encoding: encodingSchema.optional(),
    keep: z.enum(["value", "spelling"]).default("spelling"),
  }),
  load: () => import("./run.ts"),
});
