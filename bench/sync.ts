// Sync against what one would write by hand: psql's COPY piped to COPY, and csv-parse with batched INSERTs.
import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import postgres from "postgres";
import { median } from "./measure.ts";
import type { LoadFigures, LoadName } from "./sync-load.ts";

export interface SyncComparison {
  tidegate: LoadFigures;
  baseline: LoadFigures;
  /** Tidegate's time over the baseline's: the median of the rounds. */
  timeRatio: number;
  /** Tidegate's, at a tenth of the rows and at all of them. */
  peakMiB: { small: number; large: number };
}

const LOAD = fileURLToPath(new URL("./sync-load.ts", import.meta.url));

/** `url` names an empty PostgreSQL database. `psql` must be on the PATH. */
export async function benchSync(
  url: string,
  { rows = 1_000_000, rounds = 3 } = {},
): Promise<{ postgresToPostgres: SyncComparison; csvToPostgres: SyncComparison }> {
  const sql = postgres(url, { max: 1 });
  const folder = await mkdtemp(join(tmpdir(), "tidegate-bench-"));
  const counts = { small: Math.round(rows / 10), large: rows };
  type Size = keyof typeof counts;
  const csvOf = (size: string): string => join(folder, `${size}.csv`);

  async function load(name: LoadName, source: string, size: Size): Promise<LoadFigures> {
    await sql`truncate copied`;
    await sql`checkpoint`;
    const { stdout } = await execa(process.execPath, ["--import=tsx", LOAD, name, url, source]);
    const [loaded] = await sql`select count(*)::int from copied`;
    if (loaded?.count !== counts[size]) throw new Error(`${name} loaded ${loaded?.count} of ${counts[size]} rows.`);
    return JSON.parse(stdout);
  }

  async function compare(ours: LoadName, theirs: LoadName, sourceOf: (size: Size) => string): Promise<SyncComparison> {
    const pairs: [LoadFigures, LoadFigures][] = [];
    while (pairs.length < rounds) {
      pairs.push([await load(ours, sourceOf("large"), "large"), await load(theirs, sourceOf("large"), "large")]);
    }
    const tidegate = medianFigures(pairs.map(([figures]) => figures));
    return {
      tidegate,
      baseline: medianFigures(pairs.map(([, figures]) => figures)),
      timeRatio: median(pairs.map(([a, b]) => a.ms / b.ms)),
      peakMiB: { small: (await load(ours, sourceOf("small"), "small")).peakMiB, large: tidegate.peakMiB },
    };
  }

  try {
    await sql`create table copied (id bigint, customer text, amount numeric(12, 2), day date, paid boolean, note text)`;
    for (const [size, count] of Object.entries(counts)) {
      await sql`create table ${sql(size)} (like copied)`;
      await sql`insert into ${sql(size)}
        select n, 'customer ' || n % 9973, n % 100003 / 7.0, date '2027-01-01' + n % 365, n % 3 = 0,
          case n % 4 when 0 then null when 1 then 'leave at the door, "ring"' else md5(n::text) end
        from generate_series(1, ${count}::int) n`;
      await sql`vacuum freeze ${sql(size)}`;
      await pipeline(
        await sql`copy ${sql(size)} to stdout (format csv, header)`.readable(),
        createWriteStream(csvOf(size)),
      );
    }
    return {
      postgresToPostgres: await compare("tidegateTable", "psql", (size) => size),
      csvToPostgres: await compare("tidegateCsv", "csvParse", csvOf),
    };
  } finally {
    await sql.end();
    await rm(folder, { recursive: true });
  }
}

function medianFigures(runs: LoadFigures[]): LoadFigures {
  const of = (key: keyof LoadFigures): number => Math.round(median(runs.map((run) => run[key])));
  return { ms: of("ms"), cpuMs: of("cpuMs"), peakMiB: of("peakMiB") };
}
