// Sync, and the queries that operators use.
import { temporalSettings } from "../../temporal/connection.ts";
import { faster, figure, type Line, within } from "../measure.ts";
import { benchQueries } from "../queries.ts";
import type { Servers } from "../servers.ts";
import { benchSync, type SyncComparison } from "../sync.ts";

export async function sync(servers: Servers, rounds = 7): Promise<Line[]> {
  const { postgresToPostgres: table, csvToPostgres: csv } = await benchSync(await servers.newDatabase(), { rounds });
  const times = (name: string, { tidegate, baseline }: SyncComparison): Pick<Line, "tidegate" | "against"> => ({
    tidegate: figure(tidegate.ms, "ms"),
    against: `${name}: ${figure(baseline.ms, "ms")}`,
  });
  const memory = ({ peakMiB: { small, large } }: SyncComparison): Line => ({
    work: "… peak memory",
    tidegate: figure(large, "MiB"),
    against: `100,000 rows: ${figure(small, "MiB")}`,
    ...within(large / small),
  });
  return [
    {
      work: "Sync of 1,000,000 rows, PostgreSQL → PostgreSQL",
      ...times("psql", table),
      ...within(table.timeRatio, 1.3),
    },
    memory(table),
    { work: "Sync of 1,000,000 rows, CSV → PostgreSQL", ...times("csv-parse", csv), ...faster(1 / csv.timeRatio, 2) },
    memory(csv),
  ];
}

export async function queries(servers: Servers, rounds?: number): Promise<Line[]> {
  const urls = { small: await servers.newDatabase(), large: await servers.newDatabase() };
  const figures = await benchQueries(urls, temporalSettings({ TEMPORAL_ADDRESS: servers.address }), { rounds });
  return Object.entries(figures).map(([query, { small, large, ratio }]) => ({
    work: `At 5,000,000 runs: ${query}`,
    tidegate: figure(large, "ms"),
    against: `50,000 runs: ${figure(small, "ms")}`,
    ...within(ratio, 2),
  }));
}
