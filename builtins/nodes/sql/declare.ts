import { z } from "zod";
import {
  type Arguments,
  argumentsSchema,
  type Computed,
  type ContextOf,
  defineNodeKind,
  type Edges,
  type Join,
  type JsonObject,
  type KindContext,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
  outputSchema,
  Refusal,
  sourceOfOptions,
} from "../../../extend.ts";
import { type Connection, connectionInWords, connectionSchema, databaseOf } from "../../databases/connection.ts";
import { readQuery, readScript } from "../../databases/sql-text/statements.ts";

export interface SqlSettings<Context = NodeContext, Rows = true | z.ZodType> {
  connection: Connection;
  /** One statement or several. It is fixed text: values reach it through `:name` placeholders. */
  sql?: string;
  /** Relative to the declaring file. */
  file?: string;
  /** Bound to placeholders. `:period`, `:period_start` and `:period_end` are always there. */
  values?: Computed<Arguments, Context>;
  /** Makes the last statement's rows the output. A schema checks and types each row. */
  rows?: Rows;
  /** `false` for statements that cannot run in a transaction, such as VACUUM. */
  transaction?: boolean;
}

type SqlOutput<Rows> = Rows extends z.ZodType ? z.output<Rows>[] : Rows extends true ? JsonObject[] : { count: number };

export type SqlMethod<Params> = <
  Rows extends true | z.ZodType | undefined = undefined,
  After extends Edges = NoEdges,
  J extends Join = "all",
>(
  name: string,
  options: NodeOptions<After, J> &
    SqlSettings<ContextOf<After, J, Params>, Rows> &
    ({ sql: string; file?: never } | { file: string; sql?: never }),
) => NodeHandle<SqlOutput<Rows>>;

export const sqlTextSchema = z.string("is not text. SQL is fixed: put :name in it, and give the value in values.");

export interface SqlSignature extends NodeSignature {
  method: SqlMethod<this["params"]>;
}

export const sqlKind: NodeKind<SqlSettings, SqlSignature> = defineNodeKind({
  name: "sql",
  options: z.strictObject({
    connection: connectionSchema,
    sql: sqlTextSchema.optional(),
    file: z.string().min(1).optional(),
    values: argumentsSchema.optional(),
    rows: z.union([z.literal(true), outputSchema], "is neither true nor a zod schema.").optional(),
    transaction: z.boolean().optional(),
  }),
  source({ connection, sql, rows: _rows, ...options }, context) {
    if (!sql === !options.file) context.fault("give either sql or file.");
    const text = options.file ? context.readFile(options.file) : sql;
    if (text) {
      checkSql(context, () =>
        readScript(
          text,
          databaseOf(connection).dialect,
          valueNames(options.values, context),
          options.transaction ?? true,
        ),
      );
    }
    const heading = `connection: ${connectionInWords(connection)}\n${sourceOfOptions(options, context)}`;
    return `${heading.trim().replace(/^/gm, "-- ")}\n${text?.trim()}`;
  },
  // Nothing could tell which of its statements a lost worker had committed.
  idempotent: ({ transaction = true }) => transaction,
  load: () => import("./run.ts"),
});

/** `undefined` if they are known only when the node runs. */
function valueNames(values: Computed<Arguments> | undefined, { dimensions }: KindContext): string[] | undefined {
  return typeof values === "function" ? undefined : [...dimensions, ...Object.keys(values ?? {})];
}

export function checkQuery(context: KindContext, text: string, of: Connection, values?: Computed<Arguments>): void {
  checkSql(context, () => readQuery(text, databaseOf(of).dialect, valueNames(values, context)));
}

function checkSql(context: KindContext, read: () => unknown): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    context.fault(`${error.message} ${error.fix}`);
  }
}
