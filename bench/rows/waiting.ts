// What jobs that wait cost a small worker, and the urgent run that comes among them.
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import getPort from "get-port";
import postgres from "postgres";
import { now } from "../mark.ts";
import { figure, type Line, median, until, within } from "../measure.ts";
import { command, type Service, startService, TIDEGATE, writeProject } from "../process.ts";
import type { Servers } from "../servers.ts";

const JOBS = Number(process.env.BENCH_JOBS ?? 1000);
const MAX_SLOWDOWN = 1.5;
const MAX_GROWTH = 1.1;
const WARM_UP = 3;
const TASKS = `import { event, task } from "tidegate";
import { mark } from ${JSON.stringify(join(import.meta.dirname, "../mark.ts"))};
export const urgent = task("urgent", { priority: "highest", run: ({ period }) => mark("urgent", "run", period.key) });
export const spark = task("spark", {
  after: event("go", { cycle: "day" }),
  overlap: "parallel",
  nodes: (node) => void node.job("job", { every: "5m", submit: ({ runId }) => runId, check: () => undefined }),
});
`;

const day = (index: number): string => new Date(Date.UTC(2020, 0, 1 + index)).toISOString().slice(0, 10);

export async function waiting(servers: Servers, rounds = 9): Promise<Line[]> {
  const folder = servers.newFolder();
  writeProject(folder, "waiting", { "tasks.ts": TASKS });
  const [port, url] = await Promise.all([getPort({ host: "127.0.0.1" }), servers.newDatabase()]);
  const env = { DATABASE_URL: url, TEMPORAL_ADDRESS: servers.address };
  await command(folder, ["deploy"], env);
  const api = await startService([[TIDEGATE, "serve", "--port", `${port}`]], port, env);
  const worker = await startService([[TIDEGATE, "--project", folder, "worker", "--concurrency", "10"]], port, env);
  const sql = postgres(url, { max: 1 });
  let [urgentRuns, jobs] = [0, 0];

  const urgentMs = async (count: number): Promise<number> => {
    const times: number[] = [];
    while (times.length < count) times.push(await timeToStart(api, worker, day(urgentRuns++)));
    return median(times);
  };
  /** Gives the worker's memory once this many jobs wait. */
  const submitUpTo = async (total: number): Promise<number> => {
    // Runs that an operator makes would queue one behind another.
    for (; jobs < total; jobs++) await api.request("events/go", { period: day(jobs) });
    const count = async (): Promise<number> =>
      (await sql`select count(*)::int from tidegate.nodes where json_typeof(wait) = 'object'`)[0]?.count;
    await until(async () => (await count()) === total, 500);
    // Temporal has still to start the last timers.
    await setTimeout(5000);
    return (await worker.usage()).peakMiB;
  };

  try {
    await urgentMs(WARM_UP);
    const usualMs = await urgentMs(rounds);
    const halfMiB = await submitUpTo(JOBS / 2);
    await submitUpTo(JOBS);
    const amongMs = await urgentMs(rounds);
    const fullMiB = (await worker.usage()).peakMiB;
    return [
      {
        work: `An urgent run starts, with ${figure(JOBS)} jobs waiting on a worker of 10 slots`,
        tidegate: figure(amongMs, "ms"),
        against: `none waiting: ${figure(usualMs, "ms")}`,
        ...within(amongMs / usualMs, MAX_SLOWDOWN),
      },
      {
        work: "… and that worker's peak memory",
        tidegate: figure(fullMiB, "MiB"),
        against: `${figure(JOBS / 2)} waiting: ${figure(halfMiB, "MiB")}`,
        ...within(fullMiB / halfMiB, MAX_GROWTH),
      },
    ];
  } finally {
    await Promise.all([api.stop(), worker.stop(), sql.end()]);
  }
}

async function timeToStart(api: Service, worker: Service, period: string): Promise<number> {
  const started = once(worker.marks, "mark");
  const sent = now();
  await api.request("tasks/urgent/runs", { period });
  const [{ at }] = await started;
  await until(async () => {
    const { items } = (await api.request("runs?task=urgent&status=running")) as { items: unknown[] };
    return items.length === 0;
  });
  await setTimeout(500);
  return at - sent;
}
