import { z } from "zod";
import {
  type Arguments,
  argumentsSchema,
  type CheckResult,
  type Computed,
  codeSchema,
  type Duration,
  defineNodeKind,
  delaySchema,
  type InferredSignature,
  type KindContext,
  type NodeContext,
  type NodeKind,
  oneOrMore,
  sourceOfOptions,
  zoneSchema,
} from "../../../extend.ts";
import { type Connection, connectionInWords, connectionSchema } from "../../databases/connection.ts";
import { checkQuery, sqlTextSchema } from "../sql/declare.ts";

/** What a check's function returns: whether it passed, a number for the limits to judge, or both with sample rows. */
export type Finding = boolean | number | { passed?: boolean; value?: number; rows?: object[]; message?: string };

/** What `node.check` takes: one test, and the limits for what that measures. */
export type CheckOptions = {
  /** `"block"`, the default, fails the node. `"warn"` records it, sends a `warning` notice, and lets the run go on. */
  onFail?: "block" | "warn";
  /** A test in TypeScript. */
  run?: (context: NodeContext) => Finding | Promise<Finding>;
  connection?: Connection;
  /** A query for the rows that must not exist. It measures how many there are. */
  badRows?: string;
  /** A query that gives one number. */
  measure?: string;
  /** The table that `notEmpty`, `rowCount`, `unique`, `notNull` or `fresh` tests. */
  table?: string;
  /** Which of its rows, such as `day = :period`. */
  where?: string;
  /** There is at least one row. */
  notEmpty?: true;
  /** Measures the rows. */
  rowCount?: true;
  /** No two rows have the same values in these columns. It measures the keys that repeat. */
  unique?: string | string[];
  /** No row has NULL in any of these columns. It measures the rows that do. */
  notNull?: string | string[];
  /** The newest time is at most `within` before the period's end. `timeZone` is that of a column without one. */
  fresh?: { column: string; within: Duration; timeZone?: string };
  /** Bound to placeholders, as in a SQL node. */
  values?: Computed<Arguments>;
  /** `"apply"` tests only the rows that row-level security shows. By default such a table is refused. */
  rowSecurity?: "apply";
  min?: number;
  /** For `badRows`, `unique` and `notNull` it is 0, unless another limit is given. */
  max?: number;
  /** The value differs from the median of the last `periods` (7) by at most this share of it: 0.2 is 20%. */
  nearRecent?: { tolerance: number; periods?: number };
};

export type CheckOutput = Pick<CheckResult, "status" | "value">;

const TABLE_TESTS = ["notEmpty", "rowCount", "unique", "notNull", "fresh"] as const;
const TESTS = ["run", "badRows", "measure", ...TABLE_TESTS] as const;
const LIMITS = ["min", "max", "nearRecent"] as const;
const columns = oneOrMore(z.string().min(1)).refine((names) => names.length > 0, "names no column.");

const options = z.strictObject({
  onFail: z.enum(["block", "warn"]).optional(),
  run: codeSchema().optional(),
  connection: connectionSchema.optional(),
  badRows: sqlTextSchema.optional(),
  measure: sqlTextSchema.optional(),
  table: z.string().min(1).optional(),
  where: sqlTextSchema.optional(),
  notEmpty: z.literal(true).optional(),
  rowCount: z.literal(true).optional(),
  unique: columns.optional(),
  notNull: columns.optional(),
  fresh: z.strictObject({ column: z.string().min(1), within: delaySchema, timeZone: zoneSchema.optional() }).optional(),
  values: argumentsSchema.optional(),
  rowSecurity: z.literal("apply").optional(),
  min: z.number().optional(),
  max: z.number().optional(),
  nearRecent: z
    .strictObject({
      tolerance: z.number().min(0).lt(1, "is a share below 1, so write 0.2 for 20%."),
      periods: z.int().min(1).max(100).default(7),
    })
    .optional(),
});

export type CheckSettings = z.output<typeof options>;

export const checkKind: NodeKind<CheckSettings, InferredSignature<CheckOptions, CheckOutput>> = defineNodeKind({
  name: "check",
  options,
  check(settings, context) {
    const fault = faultOf(settings);
    if (fault) context.fault(fault);
    else checkQueries(settings, context);
  },
  source({ connection, badRows, measure, ...rest }, context) {
    const query = badRows === undefined ? measure && `measure:\n${measure.trim()}` : `badRows:\n${badRows.trim()}`;
    const lines = [connection && `connection: ${connectionInWords(connection)}`, sourceOfOptions(rest, context), query];
    return lines.filter(Boolean).join("\n");
  },
  load: () => import("./run.ts"),
});

function faultOf(settings: CheckSettings): string | undefined {
  const given = (names: readonly (keyof CheckSettings)[]): string[] =>
    names.filter((name) => settings[name] !== undefined);
  const [test, second] = given(TESTS);
  if (!test) return `give it a test: one of ${TESTS.join(", ")}.`;
  if (second) return `it has both ${test} and ${second}. A check is one test, so declare a node for each.`;
  const needsTable = given(TABLE_TESTS).length > 0;
  const [unused] = given([
    ...(needsTable ? [] : (["table", "where"] as const)),
    ...(test === "run" ? (["connection", "values", "rowSecurity"] as const) : []),
    ...(test === "fresh" || test === "notEmpty" ? LIMITS : []),
  ]);
  if (unused) return `${unused} does not go with ${test}. Remove it.`;
  if (test !== "run" && !settings.connection) return `${test} needs a connection.`;
  if (needsTable && !settings.table) return `${test} needs a table.`;
  if ((test === "measure" || test === "rowCount") && given(LIMITS).length === 0)
    return `${test} has no limit, so it could never fail. Give min, max or nearRecent.`;
  const { min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY } = settings;
  return min > max ? `min ${min} is above max ${max}.` : undefined;
}

function checkQueries({ connection, badRows, measure, where, values }: CheckSettings, context: KindContext): void {
  const text = badRows ?? measure ?? where;
  if (connection && text !== undefined) checkQuery(context, text, connection, values);
}
