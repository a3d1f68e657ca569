// Whether the queries that operators use slow down as runs pile up.
import { createApp } from "../api/app.ts";
import { compile } from "../definitions/compile/compile.ts";
import { schedule, type TaskHandle, task } from "../index.ts";
import { deploy } from "../operations/deploy/deploy.ts";
import { applyRetention } from "../operations/maintenance/retention.ts";
import { openServices, type Services } from "../operations/runtime/services.ts";
import { DAY } from "../rules/time/days.ts";
import type { TemporalSettings } from "../temporal/connection.ts";
import { median } from "./measure.ts";

export interface QueryComparison {
  /** Medians, in milliseconds. */
  small: number;
  large: number;
  ratio: number;
}

const TOKEN = "bench";
const LAYERS = 5;
const WIDTH = 200;
const DAYS_AT_ONCE = 200;
const WARM_UP = 5;
const nameOf = (layer: number, index: number): string => `task-${layer}-${index % WIDTH}`;

/** The URLs name two empty PostgreSQL databases. Nothing runs, so Temporal is only told of the deploy. */
export async function benchQueries(
  urls: { small: string; large: string },
  temporal: TemporalSettings,
  { small = 50_000, large = 5_000_000, rounds = 41 } = {},
): Promise<Record<string, QueryComparison>> {
  const open = (databaseUrl: string): Promise<Services> => openServices({ databaseUrl, poolSize: 4, temporal });
  const [few, many] = await Promise.all([open(urls.small), open(urls.large)]);
  try {
    const yesterday = new Date(Date.now() - DAY).toISOString().slice(0, 10);
    await fill(few, small, yesterday);
    await fill(many, large, yesterday);
    const ids = few.store.knownCatalog.projects.get("bench")?.tasks;
    const today = new Date().toISOString().slice(0, 10);
    const paths: Record<string, (name: string) => string> = {
      "list of tasks": () => "tasks",
      "list of runs": () => "runs",
      "list of a task's runs": (name) => `runs?task=${name}&limit=25`,
      "list of failed runs": () => "runs?status=failed",
      "list of a period's runs": () => `runs?period=${yesterday}`,
      "list of an owner's runs": () => "runs?owner=team-3",
      "detail of a task": (name) => `tasks/${name}`,
      "detail of a run": (name) => `runs/${ids?.get(name)?.id}_${yesterday}_1`,
      "grid of periods": (name) => `tasks/${name}/periods?limit=25`,
      graph: (name) => `tasks/${name}/graph?up=2&down=2&period=${yesterday}`,
      why: (name) => `tasks/${name}/why?period=${today}`,
      dashboard: () => "dashboard",
      metrics: () => "../metrics",
    };
    const timers = [timerOf(few), timerOf(many)] as const;
    const figures: Record<string, QueryComparison> = {};
    for (const [query, pathOf] of Object.entries(paths)) {
      const times: [number[], number[]] = [[], []];
      // The two take turns, so that whatever else the machine does slows both.
      for (let round = 0; round < WARM_UP + rounds; round++)
        for (const side of [0, 1] as const) times[side].push(await timers[side](pathOf(nameOf(2, round * 7))));
      figures[query] = compared(median(times[0].slice(WARM_UP)), median(times[1].slice(WARM_UP)));
    }
    figures["retention of the oldest day"] = compared(await retentionOf(few), await retentionOf(many));
    return figures;
  } finally {
    await Promise.all([few.close(), many.close()]);
  }
}

/** Deploys a thousand daily tasks in layers, and gives each a run a day, released by two runs of the layer before. */
async function fill(services: Services, runs: number, lastDay: string): Promise<void> {
  const on = schedule("nightly", { every: "day", at: "00:00" });
  const tasks = new Map<string, TaskHandle<unknown, never>>();
  for (let layer = 0; layer < LAYERS; layer++) {
    for (let index = 0; index < WIDTH; index++) {
      const after = [index, index + 1].flatMap((each) => tasks.get(nameOf(layer - 1, each)) ?? []);
      const options = { owner: `team-${index % 20}`, run: () => null, ...(layer === 0 ? { on } : { after }) };
      tasks.set(nameOf(layer, index), task(nameOf(layer, index), options));
    }
  }
  const { manifest } = compile([...tasks.values()], { config: { project: "bench" } });
  await deploy(services, { manifest, actor: "bench", schedules: false });
  const { sql } = services.store;
  const deployed = [...(await services.store.catalog()).tasks.values()];
  const links = deployed.flatMap(({ id, triggers }) =>
    triggers.flatMap(({ sources }) => sources.map((source) => ({ id, input: source.task?.id ?? 0 }))),
  );
  // A slice at a time, so that no statement reaches the driver's timeout.
  for (let daysBack = Math.round(runs / deployed.length); daysBack > 0; daysBack -= DAYS_AT_ONCE) {
    await sql`
      with run as (
        insert into tidegate.runs (
          task_id, period, number, project, period_start, period_end, status, cause, generation, downstream, release_id,
          stale, dry, priority, created_at, started_at, ended_at, changed_at, nodes_left, details)
        select id, key, 1, 'bench', start, start + interval '24 hours',
          case when (id + back) % 100 = 0 then 'failed' else 'succeeded' end, 'inputs', 0, 'waiting', id || '_' || key || '_1',
          false, false, 3, at, at, at, at, 0, '{}'
        from generate_series(${daysBack - 1}::int, ${Math.max(0, daysBack - DAYS_AT_ONCE)}::int, -1) back,
          lateral (select to_char(${lastDay}::text::date - back, 'YYYY-MM-DD') as key offset 0) day,
          lateral (select (key || 'T00:00Z')::timestamptz as start offset 0) span,
          lateral (select id, start + id * interval '1 minute' as at from unnest(${deployed.map(({ id }) => id)}::int[]) id offset 0) each
        returning id, task_id, period
      )
      insert into tidegate.releases
      select run.id, link.input || '_' || run.period || '_1'
      from run join unnest(${links.map(({ id }) => id)}::int[], ${links.map(({ input }) => input)}::int[]) link (id, input)
        on link.id = run.task_id`;
  }
  await sql`analyze`;
}

function timerOf(services: Services): (path: string) => Promise<number> {
  const app = createApp(services, { adminToken: TOKEN });
  return async (path) => {
    const start = performance.now();
    const response = await app.request(`/v1/${path}`, { headers: { authorization: `Bearer ${TOKEN}` } });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} failed: ${text}`);
    return performance.now() - start;
  };
}

/** One pass that removes each task's oldest run. */
async function retentionOf(services: Services): Promise<number> {
  const { sql } = services.store;
  const oldest = async (): Promise<number> =>
    (await sql`select extract(epoch from min(created_at))::float8 * 1000 as at from tidegate.runs`)[0]?.at;
  const [before, start] = [await oldest(), performance.now()];
  const keepMs = Date.now() - (before + DAY - 1000);
  await applyRetention(services, "bench", { logs: keepMs, runs: keepMs, receipts: keepMs });
  const ms = performance.now() - start;
  if ((await oldest()) === before) throw new Error("Retention removed nothing.");
  return ms;
}

function compared(small: number, large: number): QueryComparison {
  return { small, large, ratio: large / small };
}
