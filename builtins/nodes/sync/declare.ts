import { z } from "zod";
import {
  type Arguments,
  argumentsSchema,
  type Computed,
  type ContextOf,
  codeSchema,
  defineNodeKind,
  type Edges,
  type Join,
  type KindContext,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
  sourceOfOptions,
  zoneSchema,
} from "../../../extend.ts";
import { type Connection, connectionInWords, connectionSchema } from "../../databases/connection.ts";
import { checkQuery, sqlTextSchema } from "../sql/declare.ts";
import { type CodeSource, type CodeTarget, codeSourceSchema, codeTargetSchema } from "./code/declare.ts";
import { type CursorOption, cursorFaults, cursorOf, cursorSchema } from "./cursor/declare.ts";
import type { Rows } from "./declare-steps.ts";
import {
  checkFile,
  isFile,
  SOURCE_FILES,
  type SourceFile,
  sourceOfFile,
  WRITTEN_FILES,
  type WrittenFile,
} from "./files/declare.ts";
import { sharedTargetFaults } from "./shared-targets.ts";
import { TABLE_NAME } from "./tables/name.ts";

export type DatabaseSource<Context = NodeContext> = {
  connection: Connection;
  /** By default, a source that row-level security would filter is refused. `"apply"` reads the rows that it lets through. */
  rowSecurity?: "refuse" | "apply";
  /** A column that rises with each new or changed row. Only the rows that earlier runs have not loaded are read. */
  cursor?: CursorOption<Context>;
} & ({ table: Computed<string, Context>; where?: string } | { query: string });

export type SyncSource<Context = NodeContext> = DatabaseSource<Context> | SourceFile<Context> | CodeSource<Context>;

export interface Append {
  mode: "append";
  /** What to do if an earlier run has appended this period. Default `"fail"`. */
  ifRepeated?: "fail" | "skip" | "append";
}

export interface Replace {
  mode: "replace";
  /** What to do if no row is loaded, and some would be deleted. Default `"fail"`. */
  ifEmpty?: "fail" | "clear";
}

interface Upsert {
  mode: "upsert";
  key: string[];
  /** In a task with `per`: no two partitions have the same key, or such rows are meant to replace each other. */
  keyIsGlobal?: boolean;
}

export type TableTarget<Context = NodeContext> = {
  connection: Connection;
  /** `TABLE` or `SCHEMA.TABLE`. Each part is quoted, so it is never read as SQL. */
  table: Computed<string, Context>;
  /** Creates the table if it is missing, from the source's types or the row schema. */
  create?: boolean;
  /** What to do with a column that the rows have and the table lacks. Default `"fail"`. */
  newColumns?: "fail" | "add" | "ignore";
  /** Columns that the source may lack, so that new rows get NULL in them. */
  leftOut?: string[];
  /** Columns that may drop digits of a number or of a second. In others, such a value makes its row dirty. */
  round?: string[];
  /** The zone in which an instant is written to a column of times without one. Default: the task's. */
  timeZone?: string;
} & (
  | Append
  /** With `where`, only the rows that it matches are replaced. */
  | (Replace & { where?: string })
  | Upsert
);

export type FileTarget<Context = NodeContext> = WrittenFile<Context> & {
  /** Columns of the file that the source may lack, so that new rows have no value in them. */
  leftOut?: string[];
} & (Append | Replace | Upsert);

export interface SyncSettings<Context = NodeContext> {
  from: SyncSource<Context>;
  steps?: (rows: Rows, context: Context) => Pick<Rows, "steps">;
  to: TableTarget<Context> | FileTarget<Context> | CodeTarget<Context>;
  /** Bound to placeholders in `query` and `where`. `:period`, `:period_start` and `:period_end` are always there. */
  values?: Computed<Arguments, Context>;
  /** How many dirty rows are allowed; if both are given, both must hold. Default: none. */
  tolerance?: { rows?: number; percent?: number };
  /** A file that gets every dirty row, whole, with its line and reason. Each attempt replaces it. */
  dirtyRows?: WrittenFile<Context>;
}

/** A sync node's output: how many rows it read, wrote, filtered out and found dirty. */
export type SyncOutput = {
  read: number;
  written: number;
  filtered: number;
  dirty: number;
  /** With a cursor: the highest value that any run has loaded. */
  mark?: string | null;
};

export type SyncMethod<Params> = <After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & SyncSettings<ContextOf<After, J, Params>>,
) => NodeHandle<SyncOutput>;

const names = z.array(z.string().min(1)).min(1);
const table = z.custom<Computed<string>>(
  (value) => typeof value === "function" || (typeof value === "string" && TABLE_NAME.test(value)),
  "is neither TABLE nor SCHEMA.TABLE.",
);
const ifRepeated = z.enum(["fail", "skip", "append"]).optional();
const ifEmpty = z.enum(["fail", "clear"]).optional();
const inDatabase = {
  connection: connectionSchema,
  rowSecurity: z.enum(["refuse", "apply"]).optional(),
  cursor: cursorSchema.optional(),
};

const SOURCES = {
  ...SOURCE_FILES,
  query: z.strictObject({ ...inDatabase, query: sqlTextSchema }),
  table: z.strictObject({ ...inDatabase, table, where: sqlTextSchema.min(1).optional() }),
  rows: codeSourceSchema,
};

function fileTarget(file: z.ZodRawShape): z.ZodType {
  const format = { ...file, leftOut: names.optional() };
  return z.discriminatedUnion(
    "mode",
    [
      z.strictObject({ ...format, mode: z.literal("append"), ifRepeated }),
      z.strictObject({ ...format, mode: z.literal("replace"), ifEmpty }),
      z.strictObject({ ...format, mode: z.literal("upsert"), key: names, keyIsGlobal: z.boolean().optional() }),
    ],
    'is not "append", "replace" or "upsert".',
  );
}

const inTable = {
  connection: connectionSchema,
  table,
  leftOut: names.optional(),
  round: names.optional(),
  timeZone: zoneSchema.optional(),
  create: z.boolean().optional(),
  newColumns: z.enum(["fail", "add", "ignore"]).optional(),
};
const TARGETS = {
  csv: fileTarget(WRITTEN_FILES.csv),
  jsonLines: fileTarget(WRITTEN_FILES.jsonLines),
  parquet: fileTarget(WRITTEN_FILES.parquet),
  xlsx: fileTarget(WRITTEN_FILES.xlsx),
  file: fileTarget(WRITTEN_FILES.file),
  table: z.discriminatedUnion(
    "mode",
    [
      z.strictObject({ ...inTable, mode: z.literal("append"), ifRepeated }),
      z.strictObject({ ...inTable, mode: z.literal("replace"), ifEmpty, where: sqlTextSchema.min(1).optional() }),
      z.strictObject({ ...inTable, mode: z.literal("upsert"), key: names, keyIsGlobal: z.boolean().optional() }),
    ],
    'is not "append", "replace" or "upsert".',
  ),
  write: codeTargetSchema,
};

const DIRTY_ROWS = {
  csv: z.strictObject(WRITTEN_FILES.csv).omit({ columns: true, emptyRows: true }),
  jsonLines: z.strictObject(WRITTEN_FILES.jsonLines),
  parquet: z.strictObject(WRITTEN_FILES.parquet).omit({ types: true }),
  xlsx: z.strictObject(WRITTEN_FILES.xlsx).omit({ emptyRows: true }),
  file: z.strictObject(WRITTEN_FILES.file),
};

/** A union told apart by which key is there, so that a fault is about the form that the user meant. */
function oneOf<Value>(forms: Record<string, z.ZodType>): z.ZodType<Value> {
  const keyed = Object.entries(forms).map(([key, form]) =>
    z.custom((value) => Object.hasOwn(Object(value), key)).pipe(form),
  );
  return z.union(keyed, `needs exactly one of: ${Object.keys(forms).join(", ")}.`) as z.ZodType<Value>;
}

export interface SyncSignature extends NodeSignature {
  method: SyncMethod<this["params"]>;
}

export const syncKind: NodeKind<SyncSettings, SyncSignature> = defineNodeKind({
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
    dirtyRows: oneOf<WrittenFile>(DIRTY_ROWS).optional(),
  }),
  source({ from, to, steps, dirtyRows, ...options }, context) {
    for (const end of [from, to]) {
      const text = "query" in end ? end.query : "where" in end ? end.where : undefined;
      if (text !== undefined && "connection" in end) checkQuery(context, text, end.connection, options.values);
    }
    for (const [option, end] of Object.entries({ from, to, dirtyRows }))
      if (end && isFile(end)) checkFile(option, end, context);
    for (const fault of cursorFaults({ from, to })) context.fault(fault);
    const settings = { to, dirtyRows, values: options.values };
    for (const fault of sharedTargetFaults(settings, context.dimensions)) context.fault(fault);
    const parts = [
      sourceOfEnd("from", from, context),
      sourceOfOptions({ steps }, context),
      sourceOfEnd("to", to, context),
      dirtyRows && sourceOfEnd("dirtyRows", dirtyRows, context),
    ];
    return [...parts, sourceOfOptions(options, context)].filter(Boolean).join("\n");
  },
  load: () => import("./run.ts"),
});

function sourceOfEnd(name: string, end: SyncSource | SyncSettings["to"] | WrittenFile, context: KindContext): string {
  if (isFile(end)) return `${name}:\n${sourceOfFile(end, context).replace(/^/gm, "  ")}`;
  const { connection, query, ...options } = end as { connection?: Connection; query?: string; cursor?: object };
  const cursor = cursorOf(end as SyncSource);
  if (cursor?.keptIn) options.cursor = { ...cursor, keptIn: connectionInWords(cursor.keptIn) };
  const lines = [connection && `connection: ${connectionInWords(connection)}`, query && `query: ${query.trim()}`];
  return `${name}:\n${[...lines, sourceOfOptions(options, context)].filter(Boolean).join("\n").replace(/^/gm, "  ")}`;
}
