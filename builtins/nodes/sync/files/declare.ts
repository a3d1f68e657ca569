// A sync's files as users declare them. `{ csv }`, `{ parquet }` and the like are short for `{ file, format }`.
import { z } from "zod";
import {
  type Computed,
  computedSchema,
  type Format,
  type KindContext,
  type NodeContext,
  type Storage,
  sourceOfOptions,
} from "../../../../extend.ts";
import { type CsvReadOptions, type CsvWriteOptions, csv, csvOptions } from "../../../formats/csv/format.ts";
import { jsonLines } from "../../../formats/json-lines/format.ts";
import {
  type ParquetReadOptions,
  type ParquetWriteOptions,
  parquet,
  parquetOptions,
} from "../../../formats/parquet/format.ts";
import { encodingSchema } from "../../../formats/text-file.ts";
import { type XlsxReadOptions, type XlsxWriteOptions, xlsx, xlsxOptions } from "../../../formats/xlsx/format.ts";
import { localDisk } from "../../../storages/local/storage.ts";
import { pathFault } from "../../../storages/paths.ts";
import type { DeclaredSpelling } from "../column-spellings.ts";

interface Stored {
  /** Where the file lives. Default: the worker's disk, where a path is relative to the declaring file. */
  storage?: Storage;
}

type InAnyFormat<Context> = { file: Computed<string, Context>; format: Format };

export type CsvHabits = CsvReadOptions & DeclaredSpelling;

export type SourceFile<Context = NodeContext> = Stored &
  DeclaredSpelling &
  (
    | ({ csv: Computed<string, Context> } & CsvReadOptions)
    | { jsonLines: Computed<string, Context>; encoding?: string }
    | ({ parquet: Computed<string, Context> } & ParquetReadOptions)
    | ({ xlsx: Computed<string, Context> } & XlsxReadOptions)
    | InAnyFormat<Context>
  );

export type WrittenFile<Context = NodeContext> = Stored &
  (
    | ({ csv: Computed<string, Context> } & CsvWriteOptions)
    | { jsonLines: Computed<string, Context> }
    | ({ parquet: Computed<string, Context> } & ParquetWriteOptions)
    | ({ xlsx: Computed<string, Context> } & XlsxWriteOptions)
    | InAnyFormat<Context>
  );

/** A file in its long form. */
export interface DeclaredFile {
  path: Computed<string>;
  format: Format;
  storage: Storage;
}

const hasMethod = (name: string) => (value: unknown) => typeof Object(value)[name] === "function";
const path = computedSchema(z.string().min(1), "a path");
const format = z.custom<Format>(hasMethod("load"), "is not a format. Call the function that defineFormat gave.");
const storage = z
  .custom<Storage>(hasMethod("connect"), "is not a storage. Call the function that defineStorage gave.")
  .optional();
const spelling = { dateOrder: z.enum(["dmy", "mdy"]).optional(), decimalMark: z.enum([".", ","]).optional() };
const { separator, columns, encoding, headerLine, nulls, quote, emptyRows, forSpreadsheet } = csvOptions.shape;
const { binaryAsText, types, compression } = parquetOptions.shape;

// The order of the options is part of each task's version.
export const SOURCE_FILES = {
  csv: z.strictObject({
    ...{ csv: path, separator, columns, encoding, ...spelling, headerLine, nulls },
    ...{ quote, escape: csvOptions.shape.escape, emptyRows, storage },
  }),
  jsonLines: z.strictObject({ jsonLines: path, encoding: encodingSchema.optional(), ...spelling, storage }),
  parquet: z.strictObject({ parquet: path, binaryAsText, ...spelling, storage }),
  xlsx: z.strictObject({ xlsx: path, ...xlsxOptions.shape, ...spelling, storage }),
  file: z.strictObject({ file: path, format, ...spelling, storage }),
};

export const WRITTEN_FILES = {
  csv: { csv: path, separator, columns, forSpreadsheet, emptyRows, storage },
  jsonLines: { jsonLines: path, storage },
  parquet: { parquet: path, types, compression, storage },
  xlsx: { xlsx: path, sheet: xlsxOptions.shape.sheet, emptyRows, storage },
  file: { file: path, format, storage },
};

export function isFile<End extends object>(end: End): end is Extract<End, SourceFile | WrittenFile> {
  return !("connection" in end || "rows" in end || "write" in end);
}

/** `hasSteps`: steps are given JSON's numbers as numbers, where a double can hold them. */
export function declaredFile(end: SourceFile | WrittenFile, hasSteps = false): DeclaredFile {
  const storage = end.storage ?? localDisk();
  if ("file" in end) return { path: end.file, format: end.format, storage };
  if ("csv" in end) return { path: end.csv, format: csv(csvOptions.strip().parse(end)), storage };
  if ("parquet" in end) return { path: end.parquet, format: parquet(parquetOptions.strip().parse(end)), storage };
  if ("xlsx" in end) return { path: end.xlsx, format: xlsx(xlsxOptions.strip().parse(end)), storage };
  const options = {
    encoding: "encoding" in end ? end.encoding : undefined,
    keep: hasSteps ? "value" : "spelling",
  } as const;
  return { path: end.jsonLines, format: jsonLines(options), storage };
}

/** Endings that promise a format or a compression. Any other, such as `.txt` or `.dat`, promises nothing. */
const KNOWN_ENDINGS = new Set(
  `csv tsv json jsonl ndjson parquet pq orc avro arrow feather xlsx xlsm xlsb xls ods xml html pdf db sqlite duckdb
   gz gzip tgz tar zip 7z rar bz2 xz zst zstd lz4 snappy br gpg pgp`.split(/\s+/),
);

/** Why a file of this format must not be written under this name, and the fix. */
export function nameFault(path: string, { name, extensions, gzip }: Format): string | undefined {
  const lower = gzip ? path.toLowerCase().replace(/\.gz$/, "") : path.toLowerCase();
  const ending = /\.(\w+)$/.exec(lower)?.[1] ?? "";
  if (!KNOWN_ENDINGS.has(ending) || extensions.some((own) => lower.endsWith(`.${own}`))) return undefined;
  return `"${path}" ends in .${ending}, but would be written as plain ${name}. End it in .${extensions[0]}, or give a format that writes .${ending}.`;
}

/** What `check` can tell of a path that is not a function. */
export function checkFile(option: string, end: SourceFile | WrittenFile, context: KindContext): void {
  const { path, format, storage } = declaredFile(end);
  const missing = storage.missingPeers?.();
  if (missing) context.fault(`in ${option}, ${missing}`);
  if (typeof path !== "string") return;
  const fault =
    option === "from"
      ? pathFault(storage, path, "file or pattern")
      : (pathFault(storage, path) ?? nameFault(path, format));
  if (fault) context.fault(`in ${option}, ${fault}`);
}

/** A file as `diff` and the console show it. */
export function sourceOfFile(end: SourceFile | WrittenFile, context: KindContext): string {
  const { format, storage, ...options } = end as Partial<InAnyFormat<never>> & Stored;
  const extensions = Object.entries({ format, storage }).flatMap(([key, extension]) => {
    if (!extension) return [];
    const own = sourceOfOptions({ ...(extension.options as object) }, context);
    return `${key}: ${extension.name}${own && `\n${own.replace(/^/gm, "  ")}`}`;
  });
  return [sourceOfOptions(options, context), ...extensions].join("\n");
}
