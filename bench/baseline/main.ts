// The baseline's worker and HTTP routes.
import { serve } from "@hono/node-server";
import { Client } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { Hono } from "hono";
import postgres from "postgres";
import type { Job } from "../job.ts";
import { createActivities } from "./activities.ts";
import { group, inputReady, nodes, WORKFLOW_TASK_TIMEOUT } from "./workflows.ts";

export interface BaselineSettings {
  job: Job;
  taskQueue: string;
  /** Missing for a process that is only a worker. */
  port?: number;
  /** The file of the bundled workflows. */
  codePath: string;
}

const { job, taskQueue, port, codePath }: BaselineSettings = JSON.parse(process.argv[2] as string);
const { stages, groups } = job;
const options = { taskQueue, workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT } as const;
const groupId = (index: number): string => `${taskQueue}/group-${index}`;

const sql = postgres(process.env.DATABASE_URL as string);

Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: [] });
const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const client = new Client({ connection });
const activities = createActivities(sql);
const worker = await Worker.create({ connection, taskQueue, activities, workflowBundle: { codePath } });

if (port !== undefined) await setUpAndServe(port);
await worker.run();

async function setUpAndServe(port: number): Promise<void> {
  await sql`
  create table runs (
    task text, period text, status text not null default 'running',
    started_at timestamptz not null default now(), ended_at timestamptz, primary key (task, period))`;
  await sql`create table events (id bigint generated always as identity primary key, name text, period text, payload json)`;

  for (const [index, tasks] of groups.entries()) {
    const next = index + 1 < groups.length ? groupId(index + 1) : undefined;
    const args: Parameters<typeof group> = [{ tasks, next, stages }];
    await client.workflow.start(group, { ...options, workflowId: groupId(index), args });
  }

  const app = new Hono()
    .get("/readyz", (context) => context.json({ ok: true }))
    .post("/v1/events/go", async (context) => {
      const { period } = await context.req.json();
      await client.workflow.getHandle(groupId(0)).signal(inputReady, period);
      return context.json({ period }, 202);
    })
    // The bare route, which only stores.
    .post("/v1/events/:name", async (context) => {
      const { period, payload } = await context.req.json();
      await sql`insert into events (name, period, payload) values (${context.req.param("name")}, ${period}, ${payload})`;
      return context.json({ period }, 202);
    })
    .post("/v1/tasks/:task/runs", async (context) => {
      const [task, { period }] = [context.req.param("task"), await context.req.json()];
      const workflowId = `${taskQueue}/${task}/${period}`;
      await client.workflow.start(nodes, {
        ...options,
        workflowId,
        args: [{ task, period, stages }],
        requestEagerStart: true,
      });
      return context.json({ period }, 201);
    });
  serve({ fetch: app.fetch, hostname: "127.0.0.1", port });
}
