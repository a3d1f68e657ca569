// Runs the sync whose settings it is given as JSON, in a process of its own so that its peak memory is its own.
import { connectionTo, sync } from "../test/support/data-nodes.ts";

const settings = JSON.parse(process.argv[2] ?? "", (_key, value) => {
  if (!value?.url) return value;
  const { url, ...end } = value;
  return { ...end, connection: connectionTo(url) };
});

// A worker has these loaded long before a node runs.
await Promise.all([
  import("../builtins/nodes/sync/run.ts"),
  import("../builtins/databases/postgres/driver.ts"),
  import("../builtins/databases/mysql/driver.ts"),
  import("../builtins/formats/csv/run.ts"),
  import("../builtins/storages/local/run.ts"),
]);
const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
const { error, output } = await sync(settings);
if (error) throw new Error(error.message);
const ms = performance.now() - startedAt;
const { user, system } = process.cpuUsage(cpuBefore);
console.log(
  JSON.stringify({ ms, cpuMs: (user + system) / 1000, peakMiB: process.resourceUsage().maxRSS / 1024, output }),
);
