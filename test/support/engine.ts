// The engine without its API: real PostgreSQL and Temporal, and a worker in this process.
import { randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { inThisProcess } from "../../activities/nodes/project-code.ts";
import { compile } from "../../definitions/compile/compile.ts";
import type { ConfigOptions } from "../../definitions/declare/config.ts";
import { deploy } from "../../operations/deploy/deploy.ts";
import { acceptEvent } from "../../operations/engine/events.ts";
import { why } from "../../operations/queries/why.ts";
import { openServices, type ServiceOptions } from "../../operations/runtime/services.ts";
import { transact } from "../../operations/runtime/transact.ts";
import { unlimited } from "../../rules/actions/actor.ts";
import { runTask } from "../../rules/actions/run.ts";
import { eventNamed, periodNamed, taskNamed } from "../../rules/catalog/lookup.ts";
import { runId } from "../../rules/ledger/ids.ts";
import { temporalSettings } from "../../temporal/connection.ts";
import { type RunningWorker, startWorker, type WorkerSettings } from "../../worker.ts";
import { createDatabase, temporalAddress } from "./servers.ts";

export const operator = unlimited("test");

export async function startEngine(
  declarations: unknown[],
  options: Partial<ServiceOptions> & {
    project?: string;
    config?: ConfigOptions;
    worker?: false;
    schedules?: boolean;
  } = {},
) {
  const { project = `test-${randomUUID().slice(0, 8)}` } = options;
  const compiled = (given: unknown[]) => compile(given, { config: { ...options.config, project } });
  let code = compiled(declarations);
  const logged: string[] = [];
  const databaseUrl = options.databaseUrl ?? (await createDatabase());
  const services = await openServices({
    databaseUrl,
    poolSize: 5,
    temporal: temporalSettings({ TEMPORAL_ADDRESS: temporalAddress() }),
    log: (level, message, fields) => logged.push(`${level} ${message} ${JSON.stringify(fields)}`),
    ...options,
  });
  const { sql } = services.store;
  const workers = new Set<RunningWorker>();

  const engine = {
    project,
    databaseUrl,
    services,
    sql,
    logged,
    compiled,
    deploy(given = declarations) {
      code = compiled(given);
      return deploy(services, { manifest: code.manifest, actor: "test", schedules: options.schedules ?? true });
    },
    /** Nodes run in this process, so that tests can watch them, unless `code` gives `ProjectProcesses`. */
    async startWorker(settings: Partial<WorkerSettings> = {}) {
      const worker = await startWorker(services, { code: () => inThisProcess(code), ...settings });
      workers.add(worker);
      return async () => workers.delete(worker) && worker.stop();
    },
    act: (name: string, rule) =>
      transact(services, project, (ledger) => rule(ledger, taskNamed(ledger.catalog, { project, name }))),
    run: (name: string, period: string, choices = {}): Promise<string> =>
      engine.act(name, (ledger, task) => runId(runTask(ledger, operator, task, periodNamed(task, period), choices))),
    send: (name: string, period?: string, payload = null) =>
      transact(services, project, (ledger) =>
        acceptEvent(ledger, eventNamed(ledger.catalog, { project, name }), { period, payload, sentBy: "test" }),
      ),
    why: (name: string, period: string) =>
      why(services, (ledger) => taskNamed(ledger.catalog, { project, name }), period),
    async runs(name?: string) {
      const { tasks } = await services.store.catalog();
      const rows = await sql`select * from tidegate.runs order by task_id, period_start, number`;
      return rows
        .map((row) => ({ ...row, task: tasks.get(row.task_id)?.name }))
        .filter(({ task }) => !name || task === name);
    },
    statuses: async (name: string) => (await engine.runs(name)).map(({ status }) => status),
    /** Waits until the task's runs have these statuses. */
    reaches: (name: string, statuses: string[]) => expect.poll(() => engine.statuses(name)).toEqual(statuses),
    async nodes(id: string) {
      const rows = await sql`
        select name, status, reason, attempts, losses, output from tidegate.nodes
        left join tidegate.outputs on outputs.run_id = coalesce(kept_from, nodes.run_id) collate "C" and node = name where nodes.run_id = ${id}`;
      return Object.fromEntries(rows.map(({ name, ...node }) => [name, node]));
    },
    /** Waits until nothing is owed, queued or running. */
    async settled() {
      const busy = () =>
        sql`select 1 from tidegate.wakes union all select 1 from tidegate.runs where status in ('queued', 'running')
          union all select 1 from tidegate.backfills where status = 'running' limit 1`;
      await expect.poll(async () => (await busy()).length).toBe(0);
    },
    workflow: (id: string) => services.temporal.client.workflow.getHandle(id),
  };

  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(logged.slice(-20).join("\n"));
    await Promise.all([...workers].map((worker) => worker.stop()));
    // The server is shared, and a Schedule left behind would keep it busy.
    await deploy(services, { manifest: compiled([]).manifest, actor: "test", schedules: false });
    await services.close();
  });
  await engine.deploy();
  if (options.worker !== false) await engine.startWorker();
  return engine;
}

/** Something for a node to wait on until the test opens it, or the node is stopped. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const state = {
    open,
    entered: 0,
    pass({ signal }: { signal: AbortSignal }) {
      state.entered++;
      return Promise.race([opened, new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()))]);
    },
    reached: (count = 1) => expect.poll(() => state.entered).toBe(count),
  };
  return state;
}
