// Marking runs stale follows "released by" from run to run, and each step depends on the last. Loading rows on demand
// would take two round trips for each task in a chain, so PostgreSQL follows the whole chain in one query.
import type { PendingQuery } from "postgres";
import type { MissingRange } from "../rules/ledger/table.ts";
import { prepared, type Queryable } from "./columns.ts";

/** Of a longer chain, the rest is found in later rounds. */
const MAX_LINKS = 50_000;

export interface ChainLink {
  releaseId: string;
  /** The runs of that release that are not stale yet. */
  runIds: string[];
}

const FRESH_RUNS = "select id from tidegate.runs where release_id = chain.release_id and not stale";

// `offset 0` keeps each step a look-up in an index, whatever the planner takes the tables' sizes to be.
const releasesOf = (input: string): string =>
  `lateral (select release_id from tidegate.releases where input = ${input} offset 0) released`;

const CHAIN = `
  with recursive chain as (
    select released.release_id from json_array_elements_text($1::text::json) fact, ${releasesOf("fact")}
    union
    select released.release_id from chain, lateral (${FRESH_RUNS} offset 0) run, ${releasesOf("run.id")}
  )
  select release_id as "releaseId", to_json(array(${FRESH_RUNS})) as "runIds" from chain limit ${MAX_LINKS}`;

/** The query for all that is downstream of the facts whose releases are missing, if there are any. */
export function findingChains(sql: Queryable, gaps: MissingRange[]): PendingQuery<ChainLink[]> | undefined {
  // A range with a limit comes from a rule that only asks whether a fact released anything. It needs no chain.
  const inputs = gaps
    .filter(({ table, index, limit }) => table === "releases" && index === "input" && !Number.isFinite(limit))
    .map(({ key }) => key);
  return inputs.length > 0 ? prepared<ChainLink>(sql, CHAIN, JSON.stringify(inputs)) : undefined;
}

/** The ranges that a rule will read as it follows these links, so that they can be loaded at once. */
export function rangesOf(links: ChainLink[]): MissingRange[] {
  const whole = (table: string, index: string, keys: string[]): MissingRange[] =>
    [...new Set(keys)].map((key) => ({ table, index, key, subkey: "", limit: Number.POSITIVE_INFINITY }));
  const releaseIds = links.map(({ releaseId }) => releaseId);
  const runIds = links.flatMap((link) => link.runIds);
  return [...whole("runs", "release", releaseIds), ...whole("releases", "input", runIds)];
}
