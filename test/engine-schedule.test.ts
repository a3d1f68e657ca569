import { expect, test } from "vitest";
import { schedule, task } from "../index.ts";
import { scheduleId } from "../temporal/ids.ts";
import { startEngine } from "./support/engine.ts";

test("a schedule fires by the real clock, once and not early, and its downstream follows", async () => {
  const engine = await startEngine([]);
  // The time is set after the slow parts, and is reached by waiting, so a slow machine only waits longer.
  const dueAt = Math.ceil(Date.now() / 1000) * 1000 + 6000;
  const on = schedule("soon", { once: new Date(dueAt).toISOString().slice(0, 19).replace("T", " ") });
  const startedAt = [];
  const extract = task("extract", { on, run: () => void startedAt.push(Date.now()) });
  await engine.deploy([task("report", { after: [extract], run() {} })]);

  await engine.reaches("report", ["succeeded"]);
  const handle = engine.services.temporal.client.schedule.getHandle(scheduleId(engine.project, "soon"));
  await expect.poll(async () => (await handle.describe()).info.numActionsTaken).toBe(1);
  await engine.settled();
  const runs = await engine.runs("extract");
  expect(runs).toMatchObject([{ cause: "schedule", status: "succeeded" }]);
  expect(new Date(runs[0].scheduled_at).getTime()).toBe(dueAt);
  expect(startedAt).toHaveLength(1);
  expect(startedAt[0]).toBeGreaterThanOrEqual(dueAt);
});
