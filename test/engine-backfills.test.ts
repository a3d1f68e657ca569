import { expect, test } from "vitest";
import { createApp } from "../api/app.ts";
import { task } from "../index.ts";
import { gate, startEngine } from "./support/engine.ts";

test("cancelling a backfill stops its runs on both of two workers, as previewed, and makes no more", async () => {
  const working = [gate(), gate()];
  const daily = (held) => [task("daily", { run: held.pass })];
  // Each worker has its own connections and runs one node at a time, so the two runs cannot share one.
  const first = await startEngine(daily(working[0]), { worker: false });
  const { project, databaseUrl } = first;
  const second = await startEngine(daily(working[1]), { worker: false, project, databaseUrl });
  await Promise.all([first, second].map((engine) => engine.startWorker({ concurrency: 1 })));

  const app = createApp(first.services, { adminToken: "secret" });
  const act = async (name, body) => {
    const request = { method: "POST", headers: { authorization: "Bearer secret" }, body: JSON.stringify(body) };
    const response = await app.request(`/v1/actions/${name}`, request);
    expect(response.status).toBe(200);
    return response.json();
  };
  const range = { tasks: ["daily"], from: "2026-01-01", through: "2026-01-31", concurrency: 2 };
  const backfills = [(await act("backfill", range)).backfills[0].id];
  await Promise.all(working.map((each) => each.reached()));

  const { touched, fingerprint } = await act("cancel-backfill", { backfills, preview: true });
  expect(touched.runs.map(({ becomes }) => becomes)).toEqual(["terminated", "terminated"]);
  await act("cancel-backfill", { backfills, confirm: fingerprint });
  await first.reaches("daily", ["terminated", "terminated"]);
  await first.settled();
  await first.workflow(`${project}/backfill:${backfills[0]}`).result();
  expect(await first.statuses("daily")).toEqual(["terminated", "terminated"]);
  expect(working.map(({ entered }) => entered)).toEqual([1, 1]);
  expect(await first.sql`select status, unsuccessful, under_way from tidegate.backfills`).toEqual([
    { status: "cancelled", unsuccessful: 2, under_way: [] },
  ]);
});
