// Small requests that stand for much work, against a real `serve` with a small heap.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { event, schedule, task } from "../index.ts";
import { ADMIN, manifestOf } from "./support/api.ts";
import { createDatabase, temporalAddress } from "./support/servers.ts";

const run = () => null;
const hourly = event("hourly", { cycle: "hour" });
const weekly = task("weekly", { on: schedule("mondays", { every: "week", on: "mon" }), run });
const chain = [task("link0", { on: schedule("minutes", { every: "minute" }), run })];
while (chain.length <= 10) chain.push(task(`link${chain.length}`, { after: [chain.at(-1)], run }));
const declarations = [
  ...chain,
  task("rolling", { after: [hourly.over("hour", -167, 0)], run }),
  task("mixed", { after: [weekly, event("each-minute", { cycle: "minute" })], run }),
  task("coded", { after: [event("codes", { payload: z.object({ code: z.string().regex(/^(a+)+$/) }) })], run }),
  task("pinged", { after: [event("ping")], run }),
];

let server: ReturnType<typeof spawn>;
let url: string;
async function call(path, body?) {
  const response = await fetch(url + path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${ADMIN}` },
    body: JSON.stringify(body),
  });
  return { status: response.status, text: await response.text() };
}

/** Asks for health and sends events for as long as the request takes, and counts the rounds. */
async function beside(path, body?) {
  let isDone = false;
  const answer = call(path, body).finally(() => {
    isDone = true;
  });
  let rounds = 0;
  for (; !isDone; rounds++) {
    const [health, sent] = await Promise.all([call("/healthz"), call("/v1/events/ping", {})]);
    expect([health.status, sent.status]).toEqual([200, 202]);
  }
  return { ...(await answer), rounds };
}

beforeAll(async () => {
  const env = { DATABASE_URL: await createDatabase(), TEMPORAL_ADDRESS: temporalAddress(), TIDEGATE_TOKEN: ADMIN };
  const main = join(import.meta.dirname, "../cli/main.ts");
  server = spawn(process.execPath, ["--max-old-space-size=512", "--import=tsx", main, "serve", "--port=0", "--json"], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  url = JSON.parse((await once(server.stdout, "data"))[0]).url;
  expect(await call("/v1/deploys", { manifest: manifestOf("limits", declarations) })).toMatchObject({ status: 200 });
});
afterAll(() => void server.kill("SIGKILL"));

const hours = { event: "hourly", from: "2025-01-01", through: "2025-07-27" };
const backfill = { tasks: ["link0"], from: "2025-01-01", downstream: "all", preview: true };

test.each([
  ["16 MiB of payloads", "/v1/actions/send", { events: [{ ...hours, payload: "x".repeat(200_000) }] }],
  ["waited for over 50,000 times", "/v1/actions/send", { events: [hours] }],
  ["over 100,000 runs", "/v1/actions/backfill", { ...backfill, through: "2025-02-03" }],
  ["against its schema took over", "/v1/events/codes", { payload: { code: `${"a".repeat(60)}!` } }],
])("a request is refused: %s", async (cause, path, body) => {
  expect(await beside(path, body)).toMatchObject({ status: 413, text: expect.stringContaining(cause) });
});

test("a long preview lets other requests through", async () => {
  const { status, text, rounds } = await beside("/v1/actions/backfill", { ...backfill, through: "2025-01-01" });
  expect([status, JSON.parse(text).touched.runCount]).toEqual([200, 11 * 1440]);
  expect(rounds).toBeGreaterThan(3);
});

test("a grid of 1,000 weeks of minutes, and a search in 50,000 folders, are answered", async () => {
  const grid = await beside("/v1/tasks/mixed/periods?limit=1000");
  expect(JSON.parse(grid.text).items).toHaveLength(1000);
  const folder = Array.from({ length: 50_000 }, (_, at) => `f${at}`);
  expect(JSON.parse((await beside("/v1/task-search", { folder })).text).items).toEqual([]);
});

test("a long action lets health checks through while it works", async () => {
  let isDone = false;
  const range = { tasks: ["link10"], from: "2025-01-01", through: "2025-01-04" };
  const marking = call("/v1/actions/mark-success", range).finally(() => {
    isDone = true;
  });
  let rounds = 0;
  for (; !isDone; rounds++) expect((await call("/healthz")).status).toBe(200);
  expect(JSON.parse((await marking).text).done).toBe(4 * 1440);
  expect(rounds).toBeGreaterThan(10);
});
