import { z } from "zod";
import { defineFormat } from "../../../extend.ts";
import { type ParquetType, typeSchema } from "./type-names.ts";

export interface ParquetReadOptions {
  /** Reads bytes that have no declared type as UTF-8. Impala and old Hive write text so. */
  binaryAsText?: boolean;
}

export interface ParquetWriteOptions {
  /** The types of a new file's columns, in place of those that the source or the values show. */
  types?: Record<string, ParquetType>;
  /** Default `"snappy"`. */
  compression?: "snappy" | "gzip" | "none";
}

export const parquetOptions = z
  .strictObject({
    binaryAsText: z.boolean(),
    types: z.record(z.string(), typeSchema),
    compression: z.enum(["snappy", "gzip", "none"]),
  })
  .partial();

export const parquet = defineFormat<z.output<typeof parquetOptions>, ParquetReadOptions & ParquetWriteOptions>({
  name: "parquet",
  extensions: ["parquet", "pq"],
  options: parquetOptions,
  load: () => import("./run.ts"),
});
