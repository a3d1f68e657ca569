import { z } from "zod";
import { defineFormat } from "../../../extend.ts";
import { csvOptions } from "../csv/format.ts";

export interface XlsxWriteOptions {
  /** A source needs it if several sheets could be meant. In a target the default is `"Sheet1"`. */
  sheet?: string;
  /** A row without any value is a row of NULLs, and not a blank. */
  emptyRows?: boolean;
}

export interface XlsxReadOptions extends XlsxWriteOptions {
  /** The header's row. Found by itself, unless given. From 1. */
  headerLine?: number;
  /** For a sheet without a header. */
  columns?: string[];
  /** Text and errors that mean NULL, such as `"#N/A"`. */
  nulls?: string[];
  /** Which rows get the value of a cell that is merged across rows. By default such a cell is refused. */
  mergedRows?: "all" | "first";
}

const { headerLine, columns, nulls, emptyRows } = csvOptions.shape;
const sheet = z
  .string()
  .regex(
    /^(?!')[^\\/?*:[\]\p{Cc}]{1,31}(?<!')$/u,
    "is not a sheet's name: 1 to 31 characters, and none of \\ / ? * : [ ].",
  );

export const xlsxOptions = z
  .strictObject({ sheet, headerLine, columns, nulls, mergedRows: z.enum(["all", "first"]), emptyRows })
  .partial();

export const xlsx = defineFormat({
  name: "xlsx",
  extensions: ["xlsx"],
  options: xlsxOptions,
  load: () => import("./run.ts"),
});
