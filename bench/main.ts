// Usage: npm run bench -- [NAME…] [--rounds N] [--rows N]

import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import type { Line } from "./measure.ts";
import { accepting } from "./rows/accepting.ts";
import { queries, sync } from "./rows/data.ts";
import { databases } from "./rows/databases.ts";
import { everyday } from "./rows/everyday.ts";
import { parquet } from "./rows/parquet.ts";
import { partitions } from "./rows/partitions.ts";
import { burstAndFanIn, chain, eventToNode, fanOut, handOver, projects } from "./rows/pipelines.ts";
import { pool } from "./rows/pool.ts";
import { commands, idle, oneChange } from "./rows/scale.ts";
import { waiting } from "./rows/waiting.ts";
import { year } from "./rows/year.ts";
import { type Servers, startServers } from "./servers.ts";

const ROWS = new Map<string, (servers: Servers, rounds?: number, rows?: number) => Promise<Line[]>>([
  ["hand-over", handOver],
  ["event", eventToNode],
  ["burst", burstAndFanIn],
  ["projects", projects],
  ["chain", chain],
  ["fan-out", fanOut],
  ["pool", pool],
  ["waiting", waiting],
  ["accepting", accepting],
  ["sync", sync],
  ["databases", databases],
  ["parquet", parquet],
  ["partitions", partitions],
  ["commands", commands],
  ["year", year],
  ["one-change", oneChange],
  ["idle", idle],
  ["everyday", everyday],
  ["queries", queries],
]);

const ONLY_BY_NAME = ["databases", "year", "everyday", "queries"];

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string" }, rows: { type: "string" } },
});
const rounds = values.rounds === undefined ? undefined : Number(values.rounds);
const rows = values.rows === undefined ? undefined : Number(values.rows);
const areCounts = [values.rounds, values.rows].every((text = "1") => /^[1-9]\d*$/.test(text));
if (positionals.some((name) => !ROWS.has(name)) || !areCounts) {
  console.error(
    `Usage: npm run bench -- [NAME…] [--rounds N] [--rows N]\nThe names are ${[...ROWS.keys()].join(", ")}.`,
  );
  process.exit(1);
}

const servers = await startServers();
const { serverVersion } = await servers.client.workflowService.getSystemInfo({});
console.log(`${availableParallelism()} cores, ${process.arch}, Node ${process.version}, Temporal ${serverVersion}\n`);
console.log("The cost of a run is its history events / SQL statements / SQL round trips / ms of Node.js CPU.\n");
console.log("| Work | Tidegate | Against | Ratio | Target |\n| --- | --- | --- | --- | --- |");
for (const [name, row] of ROWS) {
  if (positionals.length > 0 ? !positionals.includes(name) : ONLY_BY_NAME.includes(name)) continue;
  const start = performance.now();
  for (const { work, tidegate, against, ratio, target, met } of await row(servers, rounds, rows)) {
    const verdict = met === undefined ? "" : met ? ": met" : ": **missed**";
    console.log(`| ${work} | ${tidegate} | ${against} | ${ratio} | ${target}${verdict} |`);
  }
  console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s`);
}
await servers.stop();
