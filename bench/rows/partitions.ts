// Whether a day's cost grows only as its members do, and whether `why` and the grid stay as quick.
// The engine runs on PostgreSQL, and this file stands in for Temporal and the workers, whose cost is the same for each run.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import pLimit from "p-limit";
import { createApp } from "../../api/app.ts";
import { compile } from "../../definitions/compile/compile.ts";
import { dimension, event, task } from "../../index.ts";
import { deploy } from "../../operations/deploy/deploy.ts";
import { updateMembers } from "../../operations/deploy/members.ts";
import { beginNode, endNode } from "../../operations/engine/attempts.ts";
import { judge } from "../../operations/engine/judge.ts";
import { openServices, type Services } from "../../operations/runtime/services.ts";
import { parseRunId } from "../../rules/ledger/ids.ts";
import { temporalSettings } from "../../temporal/connection.ts";
import { now } from "../mark.ts";
import { alternate, figure, type Line, median, until, within } from "../measure.ts";
import type { Servers } from "../servers.ts";

const TOKEN = "bench";
const NODES_AT_ONCE = 100;
/** These members' loads fail, so that the gather waits and `why` has them to find. */
const FAILING = ["tenant-00007", "tenant-00042", "tenant-00077"];
const QUERIES = "tracing:postgres:query:asyncEnd";

interface Installation {
  services: Services;
  request(path: string, body?: object): Promise<void>;
  /** Runs the next day to its end, and gives its period. */
  runDay(failing?: string[]): Promise<{ period: string; ms: number; statements: number }>;
}

export async function partitions(servers: Servers, asked?: number): Promise<Line[]> {
  const [few, some, many] = [await install(servers, 100), await install(servers, 1000), await install(servers, 10_000)];
  try {
    const [small = [], large = []] = await alternate([some, many], { warmUp: 1, usual: 3, asked }, (side) =>
      side.runDay(),
    );
    const day = (work: string, key: "ms" | "statements", unit: string): Line => {
      const [ofSmall, ofLarge] = [small, large].map((days) => median(days.map((each) => each[key]))) as [
        number,
        number,
      ];
      const against = `1,000 members: ${figure(ofSmall, unit)}`;
      return { work, tidegate: figure(ofLarge, unit), against, ...within(ofLarge / ofSmall, 12) };
    };
    const periods = new Map([
      [few, (await few.runDay(FAILING)).period],
      [many, (await many.runDay(FAILING)).period],
    ]);
    const query = async (work: string, path: (period: string) => string): Promise<Line> => {
      const times = await alternate([few, many], { warmUp: 5, usual: 21, asked }, async (side) => {
        const start = now();
        await side.request(path(periods.get(side) as string));
        return now() - start;
      });
      const [ofFew, ofMany] = times.map(median) as [number, number];
      return {
        work,
        tidegate: figure(ofMany, "ms"),
        against: `100 members: ${figure(ofFew, "ms")}`,
        ...within(ofMany / ofFew, 2),
      };
    };
    return [
      day("A day of 10,000 members, through a fan-out and a gather", "ms", "ms"),
      day("… SQL statements", "statements", ""),
      await query(
        "… `why` for one partition",
        (period) => `tasks/load/why?period=${period}&partition=tenant=${FAILING[0]}`,
      ),
      await query("… `why` for the gather", (period) => `tasks/total/why?period=${period}`),
      await query("… a page of the grid", (period) => `tasks/load/grid?through=${period}&periods=1&limit=50`),
    ];
  } finally {
    await Promise.all([few, some, many].map(({ services }) => services.close()));
  }
}

async function install(servers: Servers, members: number): Promise<Installation> {
  const project = `members-${members}`;
  const temporal = temporalSettings({ TEMPORAL_ADDRESS: servers.address });
  const services = await openServices({ databaseUrl: await servers.newDatabase(), poolSize: 10, temporal });
  const load = task("load", { after: event("go", { cycle: "day" }), per: dimension("tenant"), run: () => null });
  const { manifest } = compile([task("total", { after: load, run: () => null })], { config: { project } });
  await deploy(services, { manifest, actor: "bench", schedules: false });
  const listed = Array.from({ length: members }, (_, index) => `tenant-${String(index).padStart(5, "0")}`);
  await updateMembers(services, { project, actor: "bench", dimension: "tenant", listed });

  const app = createApp(services, { adminToken: TOKEN });
  const request = async (path: string, body?: object): Promise<void> => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const answer = await app.request(`/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${path} was answered with ${text}`);
  };
  const work = standInForTemporal(services);
  let days = 0;
  return {
    services,
    request,
    async runDay(failing = []) {
      const period = new Date(Date.UTC(2020, 0, ++days)).toISOString().slice(0, 10);
      Object.assign(work, { failing, ended: 0 });
      let statements = 0;
      // A batch has no text of its own, and a result for each of its statements.
      const count = (message: unknown): void => {
        const { query, result } = message as { query: string | null; result?: unknown[] };
        statements += query === null ? (result?.length ?? 1) : 1;
      };
      subscribe(QUERIES, count);
      const start = now();
      await request("events/go", { period });
      await until(async () => work.ended === members + Number(failing.length === 0) && work.judging.size === 0, 5);
      unsubscribe(QUERIES, count);
      return { period, ms: now() - start, statements };
    },
  };
}

/** Does at once what the group and run workflows would ask of the engine. */
function standInForTemporal(services: Services): { failing: string[]; ended: number; judging: Map<string, boolean> } {
  const work = { failing: [] as string[], ended: 0, judging: new Map<string, boolean>() };
  const limit = pLimit(NODES_AT_ONCE);
  services.temporal.wakeGroup = async ({ project, trigger }) => {
    const isJudging = work.judging.has(trigger);
    work.judging.set(trigger, true);
    if (isJudging) return;
    void (async () => {
      while (work.judging.get(trigger)) {
        work.judging.set(trigger, false);
        if ((await judge(services, project, trigger)).more) work.judging.set(trigger, true);
      }
      work.judging.delete(trigger);
    })();
  };
  services.temporal.startRun = async (_id, { project, runId, version }) => {
    void limit(async () => {
      const key = { project, runId, version, node: "run" };
      const handed = await beginNode(services, key, () => ({ digest: null, hasNode: true }));
      if (handed.kind !== "go") throw new Error(`Run ${runId} could not begin.`);
      const member = services.store.knownCatalog.tasks.get(parseRunId(runId)?.taskId as number)?.partition?.values
        .tenant;
      const failure = { status: "failed" as const, error: { message: "403", timedOut: false } };
      await endNode(
        services,
        handed.held,
        work.failing.includes(member ?? "") ? failure : { status: "succeeded", output: null },
      );
      work.ended += 1;
    });
  };
  return work;
}
