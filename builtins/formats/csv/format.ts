import { z } from "zod";
import { defineFormat } from "../../../extend.ts";
import { encodingSchema } from "../text-file.ts";

interface SharedOptions {
  /** In a source it is found by itself, unless given. In a target the default is a comma. */
  separator?: string;
  /** A line without any value is a row of NULLs, and not a blank. */
  emptyRows?: boolean;
}

export interface CsvReadOptions extends SharedOptions {
  /** Default UTF-8. */
  encoding?: string;
  /** Found by itself, unless given. From 1. */
  headerLine?: number;
  /** For a file without a header. */
  columns?: string[];
  /** Unquoted text that means NULL, besides an empty cell. */
  nulls?: string[];
  /** `false` if the file quotes nothing, so that a quote is text like any other. */
  quote?: '"' | "'" | false;
  /** For a file that writes `\"`. With `quote: false`, also `\t`, `\n`, and `\N` for NULL. */
  escape?: "\\";
}

export interface CsvWriteOptions extends SharedOptions {
  /** The header. By default, the columns of the rows. */
  columns?: string[];
  /** Adds a byte order mark, and a quote before text that a spreadsheet would take as a formula. */
  forSpreadsheet?: boolean;
}

const separator = z.string().regex(/^[^"\r\n]$/, "is not one character other than a quote or a line break.");
const columns = z.array(z.string().min(1)).min(1);

export const csvOptions = z
  .strictObject({
    separator,
    columns,
    encoding: encodingSchema,
    headerLine: z.int().min(1).max(1000),
    nulls: z.array(z.string()),
    quote: z.literal(['"', "'", false]),
    escape: z.literal("\\"),
    emptyRows: z.boolean(),
    forSpreadsheet: z.boolean(),
  })
  .partial();

export const csv = defineFormat({
  name: "csv",
  extensions: ["csv", "tsv"],
  gzip: true,
  options: csvOptions,
  load: () => import("./run.ts"),
});
