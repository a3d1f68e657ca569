import { z } from "zod";
import type { DateOrder } from "../../rules/tabular/dates.ts";
import type { DecimalMark } from "../../rules/tabular/numbers.ts";
import type { NodeContext } from "../context.ts";
import { codeSchema } from "../function-node.ts";
import type { ContextOf, Edges, Join, KindContext, NodeHandle, NodeKind, NodeOptions, NoEdges } from "../node.ts";
import { type Arguments, argumentsSchema, type Computed, computedSchema, sourceOfOptions } from "./computed.ts";
import { type Connection, connectionInWords, connectionSchema } from "./connection.ts";
import { checkQuery, sqlTextSchema } from "./sql.ts";
import type { Rows } from "./sync-steps.ts";

export interface FileHabits {
  /** Default UTF-8. */
  encoding?: string;
  /** Settles dates such as 01/02/2027. */
  dateOrder?: DateOrder;
  /** Settles numbers such as 1,234. */
  decimalMark?: DecimalMark;
}

export interface CsvHabits extends FileHabits {
  /** Found by itself, unless given. */
  separator?: string;
  /** Found by itself, unless given. From 1. */
  headerLine?: number;
  /** For a file without a header. */
  columns?: string[];
  /** Unquoted text that means NULL, besides an empty cell. */
  nulls?: string[];
}

export type DatabaseSource = { connection: Connection } & ({ table: string; where?: string } | { query: string });

/** Paths are relative to the declaring file. */
export type SyncSource<Context = NodeContext> =
  | DatabaseSource
  | ({ csv: Computed<string, Context> } & CsvHabits)
  | ({ jsonLines: Computed<string, Context> } & FileHabits);

export interface Append {
  mode: "append";
  /** What to do if an earlier run has appended this period. Default `"fail"`. */
  ifRepeated?: "fail" | "skip" | "append";
}

export type TableTarget = { connection: Connection; table: string } & (
  | Append
  /** With `where`, only the rows that it matches are replaced. */
  | { mode: "replace"; where?: string }
  | { mode: "upsert"; key: string[] }
);

export interface CsvFormat {
  separator?: string;
  /** The header. By default, the columns of the rows. */
  columns?: string[];
  /** Adds a byte order mark, and a quote before text that a spreadsheet would take as a formula. */
  forSpreadsheet?: boolean;
}

export type FileTarget<Context = NodeContext> = (Append | { mode: "replace" } | { mode: "upsert"; key: string[] }) &
  (({ csv: Computed<string, Context> } & CsvFormat) | { jsonLines: Computed<string, Context> });

export interface SyncSettings<Context = NodeContext> {
  from: SyncSource<Context>;
  steps?: (rows: Rows, context: Context) => Pick<Rows, "steps">;
  to: TableTarget | FileTarget<Context>;
  /** Bound to placeholders in `query` and `where`. `:period`, `:period_start` and `:period_end` are always there. */
  values?: Computed<Arguments, Context>;
  /** How many dirty rows are allowed; if both are given, both must hold. Default: none. */
  tolerance?: { rows?: number; percent?: number };
}

export type SyncOutput = { read: number; written: number; filtered: number; dirty: number };

export type SyncMethod<Params> = <After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & SyncSettings<ContextOf<After, J, Params>>,
) => NodeHandle<SyncOutput>;

const path = computedSchema(z.string().min(1), "a path");
const names = z.array(z.string().min(1)).min(1);
const separator = z.string().regex(/^[^"\r\n]$/, "is not one character other than a quote or a line break.");
const table = z.string().regex(/^[^.]+(\.[^.]+)?$/, "is neither TABLE nor SCHEMA.TABLE.");
const ifRepeated = z.enum(["fail", "skip", "append"]).optional();
const fileHabits = {
  encoding: z
    .string()
    .refine(isEncoding, 'is not an encoding, such as "utf-16le", "windows-1252" or "gbk".')
    .optional(),
  dateOrder: z.enum(["dmy", "mdy"]).optional(),
  decimalMark: z.enum([".", ","]).optional(),
};
const csvFormat = { csv: path, separator: separator.optional(), columns: names.optional() };

const SOURCES = {
  csv: z.strictObject({
    ...csvFormat,
    ...fileHabits,
    headerLine: z.int().min(1).max(1000).optional(),
    nulls: z.array(z.string()).optional(),
  }),
  jsonLines: z.strictObject({ jsonLines: path, ...fileHabits }),
  query: z.strictObject({ connection: connectionSchema, query: sqlTextSchema }),
  table: z.strictObject({ connection: connectionSchema, table, where: sqlTextSchema.min(1).optional() }),
};

function fileTarget(format: z.ZodRawShape): z.ZodType {
  return z.discriminatedUnion(
    "mode",
    [
      z.strictObject({ ...format, mode: z.literal("append"), ifRepeated }),
      z.strictObject({ ...format, mode: z.literal("replace") }),
      z.strictObject({ ...format, mode: z.literal("upsert"), key: names }),
    ],
    'is not "append", "replace" or "upsert".',
  );
}

const inTable = { connection: connectionSchema, table };
const TARGETS = {
  csv: fileTarget({ ...csvFormat, forSpreadsheet: z.boolean().optional() }),
  jsonLines: fileTarget({ jsonLines: path }),
  table: z.discriminatedUnion(
    "mode",
    [
      z.strictObject({ ...inTable, mode: z.literal("append"), ifRepeated }),
      z.strictObject({ ...inTable, mode: z.literal("replace"), where: sqlTextSchema.min(1).optional() }),
      z.strictObject({ ...inTable, mode: z.literal("upsert"), key: names }),
    ],
    'is not "append", "replace" or "upsert".',
  ),
};

/** A union told apart by which key is there, so that a fault is about the form that the user meant. */
function oneOf<Value>(forms: Record<string, z.ZodType>): z.ZodType<Value> {
  const keyed = Object.entries(forms).map(([key, form]) =>
    z.custom((value) => Object.hasOwn(Object(value), key)).pipe(form),
  );
  return z.union(keyed, `needs exactly one of: ${Object.keys(forms).join(", ")}.`) as z.ZodType<Value>;
}

function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

export const syncKind: NodeKind<SyncSettings> = {
  name: "sync",
  options: z.strictObject({
    from: oneOf<SyncSource>(SOURCES),
    steps: codeSchema<SyncSettings["steps"]>().optional(),
    to: oneOf<SyncSettings["to"]>(TARGETS),
    values: argumentsSchema.optional(),
    tolerance: z
      .strictObject({ rows: z.int().min(0), percent: z.number().min(0).max(100) })
      .partial()
      .optional(),
  }),
  source({ from, to, steps, ...options }, context) {
    for (const end of [from, to]) {
      const text = "query" in end ? end.query : "where" in end ? end.where : undefined;
      if (text !== undefined && "connection" in end) checkQuery(context, text, end.connection, options.values);
    }
    const parts = [
      sourceOfEnd("from", from, context),
      sourceOfOptions({ steps }, context),
      sourceOfEnd("to", to, context),
    ];
    return [...parts, sourceOfOptions(options, context)].filter(Boolean).join("\n");
  },
};

function sourceOfEnd(name: string, end: SyncSource | SyncSettings["to"], context: KindContext): string {
  const { connection, query, ...options } = end as { connection?: Connection; query?: string };
  const lines = [connection && `connection: ${connectionInWords(connection)}`, query && `query: ${query.trim()}`];
  return `${name}:\n${[...lines, sourceOfOptions(options, context)].filter(Boolean).join("\n").replace(/^/gm, "  ")}`;
}
