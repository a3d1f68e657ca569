// What nodes read and write beside the ledger: outputs, payloads, logs, statistics, dirty rows and loop items.
import type { Sql } from "postgres";
import { parseOccurrenceId, parseRunId } from "../rules/ledger/ids.ts";
import type { Json, JsonObject, LogLevel } from "../rules/manifest.ts";
import { prepared, Shape } from "./columns.ts";
import { LOCKS } from "./locks.ts";

export interface NodeKey {
  runId: string;
  node: string;
}

export interface LogLine extends NodeKey {
  attempt: number;
  at: number;
  level: LogLevel;
  message: string;
  /** The id of the loop's item that wrote it. */
  item?: string | undefined;
}

export interface StoredDirtyRow extends NodeKey {
  attempt: number;
  line: number;
  reason: string;
  row: Json;
}

/** An output as its node gave it, with the secrets that its worker found in it. */
export interface StoredOutput {
  output: Json;
  secrets?: string[] | null;
}

const LOGS = new Shape<LogLine>("logs", {
  runId: "text",
  node: "text",
  attempt: "int",
  at: "time",
  level: "text",
  message: "text",
  item: "text",
});
const DIRTY_ROWS = new Shape<StoredDirtyRow>("dirty_rows", {
  runId: "text",
  node: "text",
  attempt: "int",
  line: "bigint",
  reason: "text",
  row: "json",
});
const ITEMS = new Shape<NodeKey & StoredOutput & { index: number }>("loop_items", {
  runId: "text",
  node: "text",
  index: "int",
  output: "json",
  secrets: "json",
});

export async function appendLogs(sql: Sql, runId: string, lines: LogLine[]): Promise<void> {
  // The lock makes lines visible in the order of their numbers, so that a follower's cursor skips none.
  await sql.batch([
    sql`select pg_advisory_xact_lock(${LOCKS.log}::int, hashtext(${runId}))`,
    prepared(sql, LOGS.insertion(), LOGS.encode(lines)),
  ]);
}

/** Stores nothing if the node has been handed to another worker since `lease`. */
export async function saveStatistics(
  sql: Sql,
  { runId, node }: NodeKey,
  lease: number,
  statistics: object,
): Promise<void> {
  await sql`
    insert into tidegate.statistics (run_id, node, statistics)
    select ${runId}, ${node}, ${JSON.stringify(statistics)}::text::json
    where not exists (select from tidegate.nodes where run_id = ${runId} and name = ${node} and lease > ${lease})
    on conflict (run_id, node) do update set statistics = excluded.statistics`;
}

export async function appendDirtyRows(sql: Sql, rows: StoredDirtyRow[]): Promise<void> {
  await prepared(sql, DIRTY_ROWS.insertion(), DIRTY_ROWS.encode(rows));
}

/** Stores nothing if `holder`, the node or one of its shares, has been handed to another worker since its lease. */
export async function saveLoopItems(
  sql: Sql,
  key: NodeKey,
  holder: { node: string; lease: number },
  items: Map<number, StoredOutput>,
): Promise<void> {
  const rows = [...items].map(([index, item]) => ({ ...key, index, ...item }));
  await prepared(
    sql,
    `${ITEMS.insertion()} where exists (select from tidegate.nodes where run_id = $2 and name = $3 and lease = $4)
     on conflict (run_id, node, index) do update set output = excluded.output, secrets = excluded.secrets`,
    ITEMS.encode(rows),
    key.runId,
    holder.node,
    holder.lease,
  );
}

export async function loopItems(sql: Sql, { runId, node }: NodeKey, from = 0): Promise<Map<number, Json>> {
  const rows = await sql<
    { index: number; output: Json }[]
  >`select index, output from tidegate.loop_items where run_id = ${runId} and node = ${node} and index >= ${from}`;
  return new Map(rows.map(({ index, output }) => [index, output]));
}

export async function secretsInLoopItems(sql: Sql, { runId, node }: NodeKey): Promise<string[]> {
  const rows = await sql<{ secret: string }[]>`
    select distinct json_array_elements_text(secrets) as secret from tidegate.loop_items where run_id = ${runId} and node = ${node}`;
  return rows.map(({ secret }) => secret);
}

/** By node name. A node that returned nothing has no entry. */
export async function outputsOf(sql: Sql, keys: NodeKey[]): Promise<Map<string, StoredOutput>> {
  if (keys.length === 0) return new Map();
  const rows = await sql<({ node: string } & StoredOutput)[]>`
    select node, output, secrets from tidegate.outputs
    where (run_id, node) in (select * from unnest(${keys.map(({ runId }) => runId)}::text[], ${keys.map(({ node }) => node)}::text[]))`;
  return new Map(rows.map(({ node, ...stored }) => [node, stored]));
}

export interface EndedRun {
  id: string;
  period: string;
  status: string;
  reason: string | null;
  outputs: JsonObject;
  secrets: string[];
}

/** Runs with their nodes' outputs, those kept from earlier runs included, oldest period first. */
export async function runsWithOutputs(sql: Sql, ids: string[]): Promise<EndedRun[]> {
  const keys = JSON.stringify(ids.map(parseRunId));
  const rows = await sql<(Omit<EndedRun, "secrets"> & { secrets: string[][] | null })[]>`
    select run.id, run.period, run.status, run.reason, stored.outputs, stored.secrets
    from json_to_recordset(${keys}::text::json) as wanted ("taskId" int, period text, number int)
    join tidegate.runs run on (run.task_id, run.period, run.number) = (wanted."taskId", wanted.period, wanted.number)
    cross join lateral (
      select coalesce(json_object_agg(node.name, output.output), '{}') as outputs,
        json_agg(output.secrets) filter (where output.secrets is not null) as secrets
      from tidegate.nodes node
      join tidegate.outputs output on output.run_id = coalesce(node.kept_from, node.run_id) collate "C" and output.node = node.name
      where node.run_id = run.id
    ) stored
    order by run.period_start, run.period, run.task_id`;
  return rows.map((row) => ({ ...row, secrets: row.secrets?.flat() ?? [] }));
}

/** The ids in a release that start with `prefix`. */
export async function releasedBy(sql: Sql, releaseId: string, prefix: string): Promise<string[]> {
  const rows = await sql<{ input: string }[]>`
    select input from tidegate.releases where release_id = ${releaseId} and input >= ${prefix} and input < ${`${prefix}~`}`;
  return rows.map(({ input }) => input);
}

export interface Payload {
  event: string;
  period: string;
  payload: Json;
  secrets: string[] | null;
}

/** The payloads of the occurrences in a release, oldest period first. */
export async function payloadsOf(sql: Sql, releaseId: string): Promise<Payload[]> {
  const inputs = await sql<
    { input: string }[]
  >`select input from tidegate.releases where release_id = ${releaseId} and input like '%/%'`;
  if (inputs.length === 0) return [];
  const keys = JSON.stringify(inputs.map(({ input }) => parseOccurrenceId(input)));
  return sql<Payload[]>`
    select event, period, payload, secrets from json_to_recordset(${keys}::text::json) as wanted (event text, period text, number int)
    join tidegate.occurrences using (event, period, number)
    order by period_start, period, event`;
}
