// One copy between Parquet and PostgreSQL, in a process of its own so that its peak memory is its own.
import { execa } from "execa";
import { connectionTo, sync } from "../test/support/data-nodes.ts";
import type { LoadFigures } from "./sync-load.ts";

export type ParquetLoad = keyof typeof LOADS;

const [name, url = "", table = "", parquet = "", types = ""] = process.argv.slice(2);

/** DuckDB's library as a command that reads and writes its standard streams. */
const DUCKDB = `const duck = await (await (await import("@duckdb/node-api")).DuckDBInstance.create()).connect();
  await duck.run(process.argv[1]);`;

async function tidegate(settings: Parameters<typeof sync>[0]): Promise<undefined> {
  const { error } = await sync(settings);
  if (error) throw new Error(error.message);
}

/** Gives the time without the start of the Node.js that stands in for DuckDB's own command. */
async function piped(pipeline: string, duckSql: string, psql: string): Promise<number> {
  const commands = 'duck() { "$0" --input-type=module -e "$1" "$2"; }; pg() { psql -Xq "$3" -c "$4"; }';
  const run = async (script: string, sql: string): Promise<number> =>
    (await execa("bash", ["-o", "pipefail", "-c", `${commands}; ${script}`, process.execPath, DUCKDB, sql, url, psql]))
      .durationMs;
  const startMs = await run('duck "$@"', "select 1");
  return (await run(pipeline, duckSql)) - startMs;
}

const LOADS = {
  tidegateExport: () => tidegate({ from: { connection: connectionTo(url), table }, to: { parquet, mode: "replace" } }),
  tidegateImport: () =>
    tidegate({ from: { parquet }, to: { connection: connectionTo(url), table, mode: "append", ifRepeated: "append" } }),
  pipedExport: () =>
    piped(
      'pg "$@" | duck "$@"',
      `copy (from read_csv('/dev/stdin', columns = ${types}, header = false, auto_detect = false)) to '${parquet}'`,
      `copy ${table} to stdout (format csv)`,
    ),
  pipedImport: () =>
    piped(
      'duck "$@" | pg "$@"',
      `copy (from '${parquet}') to '/dev/stdout' (format csv, header false)`,
      `copy ${table} from stdin (format csv)`,
    ),
};

// A worker has these loaded long before a node runs.
await Promise.all([
  import("../builtins/nodes/sync/run.ts"),
  import("../builtins/databases/postgres/driver.ts"),
  import("../builtins/formats/parquet/run.ts"),
]);
const startedAt = performance.now();
const ms = (await LOADS[name as ParquetLoad]()) ?? performance.now() - startedAt;
const figures: Omit<LoadFigures, "cpuMs"> = { ms, peakMiB: process.resourceUsage().maxRSS / 1024 };
console.log(JSON.stringify(figures));
