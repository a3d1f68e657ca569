// Parquet to PostgreSQL and back, against DuckDB and psql in a pipe.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import postgres from "postgres";
import { figure, type Line, median, within } from "../measure.ts";
import type { ParquetLoad } from "../parquet-load.ts";
import type { Servers } from "../servers.ts";
import type { LoadFigures } from "../sync-load.ts";

const LOAD = fileURLToPath(new URL("../parquet-load.ts", import.meta.url));
/** Each type, and its value in row `n`. */
const MIXED = [
  ["bigint", "n"],
  ["text", "'customer ' || n % 9973"],
  ["numeric(12, 2)", "n % 100003 / 7.0"],
  ["date", "date '2027-01-01' + n % 365"],
  ["timestamptz", "timestamptz '2027-01-01Z' + n * interval '1.000001 s'"],
  ["boolean", "n % 3 = 0"],
  ["text", `case n % 4 when 0 then null when 1 then 'leave at the door, "ring"' else md5(n::text) end`],
];
const SHAPES = { narrow: MIXED, wide: [...MIXED, ...MIXED, ...MIXED, ...MIXED] };

export async function parquet(servers: Pick<Servers, "newDatabase">, rounds = 3, rows = 1_000_000): Promise<Line[]> {
  const url = await servers.newDatabase();
  const sql = postgres(url, { max: 1, onnotice: () => undefined });
  const folder = await mkdtemp(join(tmpdir(), "tidegate-bench-"));
  const counts = { small: rows / 10, large: rows };
  const lines: Line[] = [];
  try {
    for (const [shape, columns] of Object.entries(SHAPES)) {
      await sql`drop table if exists small, large, copied`;
      for (const [table, count] of Object.entries(counts)) {
        const values = columns.map(([type, value], at) => `(${value})::${type} as c${at}`);
        await sql.unsafe(`create table ${table} as select ${values} from generate_series(1, ${count}) n`);
        await sql`vacuum freeze ${sql(table)}`;
      }
      await sql`create table copied (like large)`;
      const types = `{${columns.map(([type], at) => `c${at}: '${type}'`)}}`;

      /** Both sides import the file that DuckDB wrote. */
      async function load(name: ParquetLoad, size: keyof typeof counts): Promise<LoadFigures> {
        const isImport = name.endsWith("Import");
        const file = join(folder, `${name === "tidegateExport" ? "ours" : size}.parquet`);
        await sql`truncate copied`;
        await sql`checkpoint`;
        const given = [name, url, isImport ? "copied" : size, file, types];
        const { stdout } = await execa(process.execPath, ["--import=tsx", LOAD, ...given]);
        const [{ count } = { count: 0 }] = await sql`select count(*)::int from copied`;
        if (isImport && count !== counts[size]) throw new Error(`${name} loaded ${count} of ${counts[size]} rows.`);
        return JSON.parse(stdout);
      }

      await load("pipedExport", "small");
      for (const [way, path] of [
        ["Export", "PostgreSQL → Parquet"],
        ["Import", "Parquet → PostgreSQL"],
      ] as const) {
        const pairs: [LoadFigures, LoadFigures][] = [];
        while (pairs.length < rounds)
          pairs.push([await load(`tidegate${way}`, "large"), await load(`piped${way}`, "large")]);
        const large = median(pairs.map(([ours]) => ours.peakMiB));
        const small = (await load(`tidegate${way}`, "small")).peakMiB;
        lines.push(
          {
            work: `Sync of ${rows.toLocaleString("en")} ${shape} rows, ${path}`,
            tidegate: figure(median(pairs.map(([ours]) => ours.ms)), "ms"),
            against: `DuckDB and psql: ${figure(median(pairs.map(([, theirs]) => theirs.ms)), "ms")}`,
            ...within(median(pairs.map(([ours, theirs]) => ours.ms / theirs.ms)), 1.5),
          },
          {
            work: "… peak memory",
            tidegate: figure(large, "MiB"),
            against: `${counts.small.toLocaleString("en")} rows: ${figure(small, "MiB")}`,
            ...within(large / small),
          },
        );
      }
    }
    return lines;
  } finally {
    await sql.end();
    await rm(folder, { recursive: true });
  }
}
