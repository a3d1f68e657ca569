import type { z } from "zod";
import type { Column, ColumnKind } from "./column.ts";
import { type OptionsArgument, parseOptions } from "./extension-options.ts";
import type { RowFault } from "./session.ts";
import type { InputFile } from "./storage.ts";

/** A column of a file. */
export interface FileColumn extends Omit<Column, "kind"> {
  /** Only if every value is of this kind. A decimal's text is then never read as people spell numbers. */
  kind?: ColumnKind | undefined;
}

/** A row as a file has it. */
export interface FileRow {
  /** Its line, or its position from 1 in a format that has no lines. */
  readonly line: number;
  /** Each value is text, a number, a bigint, a boolean, a `Date`, bytes, `RawJson`, an object, an array or `null`. */
  readonly row: Record<string, unknown>;
  /** Why it could not be read. The row is then dirty, and `row` holds whatever helps to find it. */
  readonly fault?: RowFault | undefined;
}

/** Some rows of a file. A batch is held in memory, so keep it to a few MiB, or to one row that is larger. */
export interface RowBatch {
  items: FileRow[];
  /** How many bytes were read for it. */
  bytes: number;
  /** Lines above the header that were passed over. */
  titles?: number;
  /** Lines without any value that were passed over. */
  blanks?: number;
}

/** A file that is being read. */
export interface FormatReader {
  /** `undefined` if each row has its own. */
  columns: FileColumn[] | undefined;
  batches: AsyncIterable<RowBatch> | Iterable<RowBatch>;
  /** The same rows as whole lines in the text format of PostgreSQL's COPY. Only one of the two is read. */
  copyText?: AsyncIterable<Buffer> | undefined;
  /** The file is of a sort in which 1.234 often means 1234, so such text needs other evidence. */
  mayHaveDecimalCommas?: boolean;
}

/** What a sync expects of a file. It helps a format that must find its header. */
export interface ReadContext {
  /** The columns that the steps name. */
  named: { name: string; isOptional: boolean }[];
  /** The target's columns, if the rows go there as they are. */
  targetColumns?: string[] | undefined;
  /** The file is a target that is read back, so the options are those that it is written with. */
  isTarget?: boolean;
}

/** Where a format puts a file's bytes. Text is written as UTF-8. */
export interface FileOutput {
  write(data: Uint8Array | string): Promise<void>;
}

/** What a format is told of the file that it writes. */
export interface WriteContext {
  /** The rows' columns. Where rows differ, those of the first batch. */
  columns: FileColumn[];
  /** In an append or an upsert, the file as it is. Keep its columns and its layout. */
  existing?: InputFile | undefined;
  /** Only for a driver that `canContinue`: the output already holds the bytes of `existing`. */
  isContinued: boolean;
  /** A value as text, for one that the format has no type for. Every digit is kept. */
  textOf(value: NonNullable<unknown>, column: string): string;
  warn(message: string): void;
}

/** A file that is being written. */
export interface FormatWriter {
  /** The file's columns, if it has a fixed set. The sync then refuses a row that has any other. */
  readonly columns?: string[] | undefined;
  /** The columns whose type is settled. The sync reads text for them as it does for a table: `1,5` comes as `"1.5"`. */
  readonly types?: Column[] | undefined;
  /** Takes a row, or gives the reason why it is dirty and keeps nothing of it. To fail the load, throw. */
  add(row: Record<string, unknown>): RowFault | undefined;
  /**
   * For speed, takes a database's rows as whole lines of PostgreSQL's COPY text. What it gives writes the lines from
   * `start` on, exactly as `add` would, and returns where it stopped. The line there goes to `add`.
   */
  copier?(columns: Column[]): ((text: Buffer, start: number) => number) | undefined;
  /** Called after each batch. Write what is ready, so that memory stays bounded. */
  flush(): Promise<void>;
  /** Writes the rest, such as a footer. It is not called if the load fails. */
  end(): Promise<void>;
}

/** The module that `load` gives. */
export interface FormatDriver<Options> {
  read(file: InputFile, options: Options, context: ReadContext): FormatReader | Promise<FormatReader>;
  write(output: FileOutput, options: Options, context: WriteContext): FormatWriter | Promise<FormatWriter>;
  /** Rows can follow a finished file's bytes. Otherwise an append reads the old rows and writes them again. */
  canContinue?: boolean;
  /** Throws if replacing this file would drop more than the rows that a sync writes, such as other sheets. */
  checkReplace?(existing: InputFile, options: Options): Promise<void>;
}

/** What `defineFormat` takes. */
export interface FormatDefinition<Options, Input> {
  name: string;
  /** How its files' names end, without the dot. A target with a name that promises another format is refused. */
  extensions: string[];
  /** Its files may be inside gzip, as in `orders.csv.gz`. The driver must then read with `stream()` alone. */
  gzip?: boolean;
  options: z.ZodType<Options, Input>;
  /** Called only on a worker, when a node reads or writes the format. */
  load(): Promise<FormatDriver<Options>>;
}

/** A driver with its options. */
export interface LoadedFormat {
  read(file: InputFile, context: ReadContext): Promise<FormatReader>;
  write(output: FileOutput, context: WriteContext): Promise<FormatWriter>;
  canContinue: boolean;
  checkReplace?: ((existing: InputFile) => Promise<void>) | undefined;
}

/** A file format with its options: the `format` of a sync's file. */
export interface Format {
  readonly name: string;
  readonly extensions: readonly string[];
  readonly gzip?: boolean | undefined;
  readonly options: unknown;
  load(): Promise<LoadedFormat>;
}

/**
 * Adds a file format. It gives the function with which projects name the format and its options.
 *
 * @example
 * export const avro = defineFormat({
 *   name: "avro",
 *   extensions: ["avro"],
 *   options: z.strictObject({ codec: z.enum(["null", "deflate"]).default("null") }),
 *   load: () => import("./run.js"),
 * });
 * // to: { file: "orders.avro", format: avro({ codec: "deflate" }), mode: "replace" }
 */
export function defineFormat<Options, Input>(
  definition: FormatDefinition<Options, Input>,
): (...options: OptionsArgument<Input>) => Format {
  const { name, extensions, gzip } = definition;
  return (...[given]) => {
    const options = parseOptions(`format "${name}"`, definition.options, given);
    async function load(): Promise<LoadedFormat> {
      const driver = await definition.load();
      return {
        read: async (file, context) => driver.read(file, options, context),
        write: async (output, context) => driver.write(output, options, context),
        canContinue: driver.canContinue ?? false,
        checkReplace: driver.checkReplace && (async (existing) => driver.checkReplace?.(existing, options)),
      };
    }
    return { name, extensions, gzip, options, load };
  };
}
