// Tidegate, the baseline and the floor: each with two workers of its own, driven over HTTP.
import { on } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import getPort from "get-port";
import postgres, { type Sql } from "postgres";
import type { BaselineSettings } from "./baseline/main.ts";
import type { Job } from "./job.ts";
import { type Mark, now } from "./mark.ts";
import { until } from "./measure.ts";
import { type Service, startService, startTidegate, writeProject } from "./process.ts";
import type { Servers } from "./servers.ts";

export type Kind = "Tidegate" | "baseline" | "floor";

/** Timed from the request. */
export interface Round {
  /** The nodes, in order. */
  marks: Mark[];
  /** When Temporal had closed the workflow of every run. */
  closedMs: number;
}

export interface Side extends Service {
  kind: Kind;
  sql: Sql;
  /** Posts the next period to `path`, and waits until its work is over. */
  runRound(path: string): Promise<Round>;
  /** For each run so far, its share of group workflows included. */
  costs(): Promise<{ events: number; statements: number; roundTrips: number; cpuMs: number }>;
}

const WORKERS = 2;

let sidesStarted = 0;
let baselineBundle: Promise<string> | undefined;

/** Each side has a database of its own, unless `database` is given. */
export async function withSides<Result>(
  servers: Servers,
  wanted: [Kind, Job][],
  use: (sides: Side[]) => Promise<Result>,
  database?: string,
): Promise<Result> {
  const sides = await Promise.all(wanted.map(([kind, job]) => startSide(servers, kind, job, database)));
  try {
    return await use(sides);
  } finally {
    await Promise.all(sides.map((side) => side.stop()));
  }
}

async function startSide(servers: Servers, kind: Kind, job: Job, database?: string): Promise<Side> {
  const queue = `bench-${++sidesStarted}`;
  const [port, url] = await Promise.all([getPort({ host: "127.0.0.1" }), database ?? servers.newDatabase()]);
  const env = { DATABASE_URL: url, TEMPORAL_ADDRESS: servers.address };
  const baselineWorker = (_: unknown, index: number): Promise<string[]> =>
    baselineArgs(servers, { job, taskQueue: queue, port: index === 0 ? port : undefined });
  const service = await (kind === "Tidegate"
    ? startTidegate(projectOf(servers, job, queue), port, env, WORKERS)
    : startService(await Promise.all(Array.from({ length: WORKERS }, baselineWorker)), port, env));
  const polled = { namespace: "default", taskQueue: { name: queue } };
  await until(
    async () => (await servers.client.workflowService.describeTaskQueue(polled)).pollers.length >= WORKERS,
    200,
  );
  const sql = postgres(url, { max: 1 });
  const { workflow } = servers.client;
  const runsInRound = job.groups.flat().length;
  const atStart = await service.usage();
  let rounds = 0;

  const succeeded = async (): Promise<number> => {
    const runs = kind === "Tidegate" ? sql`tidegate.runs where project = ${queue} and` : sql`runs where`;
    return (await sql`select count(*)::int from ${runs} status = 'succeeded'`)[0]?.count;
  };
  const closed = async (): Promise<number> =>
    (await workflow.count(`TaskQueue = '${queue}' and WorkflowType != 'group' and ExecutionStatus = 'Completed'`))
      .count;

  return {
    ...service,
    kind,
    sql,
    async runRound(path) {
      const period = new Date(Date.UTC(2020, 0, ++rounds)).toISOString().slice(0, 10);
      const coming = on(service.marks, "mark", { signal: AbortSignal.timeout(600_000) });
      const sent = now();
      await service.request(path, { period });
      const marks = new Map<string, Mark>();
      for await (const [mark] of coming as AsyncIterable<[Mark]>) {
        if (mark.period === period) marks.set(`${mark.task}/${mark.node}`, { ...mark, at: mark.at - sent });
        if (marks.size === runsInRound * job.stages.flat().length) break;
      }
      // What it still has to do must not slow the next side, and must be done.
      if (kind !== "floor") await until(async () => (await succeeded()) === rounds * runsInRound);
      await until(async () => (await closed()) >= rounds * runsInRound, 100);
      return { marks: [...marks.values()], closedMs: now() - sent };
    },
    async costs() {
      const { statements, roundTrips, cpuMs } = await service.usage();
      let events = 0;
      for await (const { workflowId, runId, historyLength } of workflow.list({ query: `TaskQueue = '${queue}'` }))
        events += historyLength || (await workflow.getHandle(workflowId, runId).describe()).historyLength;
      const runs = rounds * runsInRound;
      return {
        events: events / runs,
        statements: (statements - atStart.statements) / runs,
        roundTrips: (roundTrips - atStart.roundTrips) / runs,
        cpuMs: (cpuMs - atStart.cpuMs) / runs,
      };
    },
    async stop() {
      await Promise.all([service.stop(), sql.end()]);
    },
  };
}

function projectOf(servers: Servers, job: Job, project: string): string {
  const folder = servers.newFolder();
  const from = JSON.stringify(join(import.meta.dirname, "declarations.ts"));
  const module = `import { declarationsOf } from ${from};\nexport default declarationsOf(${JSON.stringify(job)});\n`;
  writeProject(folder, project, { "job.ts": module });
  return folder;
}

async function baselineArgs(servers: Servers, settings: Omit<BaselineSettings, "codePath">): Promise<string[]> {
  baselineBundle ??= bundleWorkflowCode({
    workflowsPath: join(import.meta.dirname, "baseline/workflows.ts"),
    logger: new DefaultLogger("ERROR"),
  }).then(({ code }) => {
    const path = join(servers.newFolder(), "workflows.js");
    writeFileSync(path, code);
    return path;
  });
  const given: BaselineSettings = { ...settings, codePath: await baselineBundle };
  return ["--import=tsx", join(import.meta.dirname, "baseline/main.ts"), JSON.stringify(given)];
}
