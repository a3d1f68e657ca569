// Syncs between PostgreSQL, MariaDB and CSV, on narrow and wide rows.
import which from "which";
import { installDebianPackages } from "../../scripts/setup/debian.ts";
import { startMariaDb } from "../../test/support/servers.ts";
import { Databases, type Path, SHAPES, type Shape, timeCommand, timeSync } from "../databases.ts";
import { faster, figure, type Line, median, within } from "../measure.ts";
import type { Servers } from "../servers.ts";
import type { LoadFigures } from "../sync-load.ts";

const PATHS = [
  { name: "csv", work: "PostgreSQL → CSV", against: "psql \\copy", most: 1.3 },
  { name: "upsert", work: "Upsert into PostgreSQL", against: "COPY and one INSERT", most: 1.2 },
  { name: "fromMariadb", work: "MariaDB → PostgreSQL", against: "the clients, piped", most: 2 },
  { name: "toMariadb", work: "PostgreSQL → MariaDB", against: "the clients, piped", most: 2 },
  { name: "refused", work: "PostgreSQL → PostgreSQL, 1% refused", against: "the clean load", most: 2 },
] as const;

export async function databases(servers: Servers, rounds = 1, rows = 1_000_000): Promise<Line[]> {
  if (!which.sync("pgloader", { nothrow: true })) await installDebianPackages(["pgloader"]);
  // The tests' redo log is so small that flushing it would be most of what is measured.
  const mariadb = await startMariaDb(["--innodb-log-file-size=512M", "--innodb-buffer-pool-size=512M"]);
  const both = await Databases.open({ postgres: await servers.newDatabase(), mariadb: mariadb.url });
  try {
    const lines: Line[] = [];
    for (const shape of Object.keys(SHAPES) as Shape[]) lines.push(...(await linesOf(both, shape, rounds, rows)));
    return lines;
  } finally {
    await Promise.all([both.close(), mariadb.stop()]);
  }
}

async function linesOf(both: Databases, shape: Shape, rounds: number, rows: number): Promise<Line[]> {
  const fewer = Math.ceil(rows / 10);
  await both.fill(shape, fewer);
  const paths = await both.paths();
  const peaksAtFewer = new Map<Path, number>();
  for (const { name } of PATHS) peaksAtFewer.set(paths[name], (await timeSync(paths[name], fewer)).peakMiB);

  await both.fill(shape, rows);
  const lines: Line[] = [];
  for (const { name, work, against, most } of PATHS) {
    const path = paths[name];
    const turns: (LoadFigures & { theirs: number; pgloader: number })[] = [];
    while (turns.length < rounds) {
      const ours = await timeSync(path, rows);
      const theirs = path.command ? await timeCommand(path, rows) : (await timeSync(paths.clean, rows)).ms;
      const pgloader = name === "fromMariadb" ? await timeCommand(paths.pgloader, rows) : 0;
      turns.push({ ...ours, theirs, pgloader });
    }
    const [ms = 0, cpuMs = 0, peakMiB = 0, theirs = 0, pgloader = 0] = (
      ["ms", "cpuMs", "peakMiB", "theirs", "pgloader"] as const
    ).map((key) => median(turns.map((turn) => turn[key])));
    const tidegate = `${figure(ms, "ms")} (CPU ${figure(cpuMs, "ms")})`;
    const peakAtFewer = peaksAtFewer.get(path) ?? 0;
    lines.push({
      work: `${work}, ${figure(rows)} ${shape} rows`,
      ...{ tidegate, against: `${against}: ${figure(theirs, "ms")}`, ...within(ms / theirs, most) },
    });
    if (pgloader > 0) {
      lines.push({
        work: "… the same",
        tidegate,
        against: `pgloader: ${figure(pgloader, "ms")}`,
        ...faster(pgloader / ms, 2),
      });
    }
    lines.push({
      ...{ work: "… peak memory", tidegate: figure(peakMiB, "MiB") },
      ...{ against: `${figure(fewer)} rows: ${figure(peakAtFewer, "MiB")}`, ...within(peakMiB / peakAtFewer) },
    });
  }
  return lines;
}
