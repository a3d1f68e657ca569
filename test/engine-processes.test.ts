// The engine with its nodes in child processes, as `worker` and `dev` run them.
import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { ProjectProcesses } from "../activities/processes/project-processes.ts";
import { createApp } from "../api/app.ts";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { deploy } from "../operations/deploy/deploy.ts";
import { startEngine } from "./support/engine.ts";

const DAY = "2027-03-01";
const TASKS = `
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { event, task } from "tidegate";
import { z } from "zod";

const marker = import.meta.dirname + "/bystander-began";
export const crash = task("crash", { nodes(node) {
  node("bystander", { async run() {
    if (existsSync(marker)) return "done";
    writeFileSync(marker, "");
    await sleep(100_000);
  } });
  node("culprit", { async run() {
    while (!existsSync(marker)) await sleep(10);
    process.exit(0);
  } });
} });

// Each reader is isolated, so its process has never read the secret.
const read = (value, log) => { log(JSON.stringify(value)); return value.site === "warehouse-7"; };
export const found = event("found", { cycle: "day" });
export const invoked = task("invoked", { isolate: true, params: z.object({ site: z.string() }), run: ({ params, log }) => read(params, log) });
export const source = task("source", { nodes(node) {
  const first = node("first", { async run({ secret, send }) {
    const value = { site: secret("SITE") + "-7" };
    await send(found, { payload: value });
    return value;
  } });
  node.invoke("call", { after: { first }, task: invoked, params: ({ input }) => input.first });
  node.while("loop", {
    after: { first },
    retry: { attempts: 2, delay: "0s" },
    initial: { site: "" },
    condition: ({ index }) => index < 2,
    run({ input, state, index, attempt }) {
      if (index === 1 && attempt === 1) throw new Error(state.site);
      return index === 0 ? input.first : state;
    },
  });
} });
export const listener = task("listener", { after: [found, source], async run({ event, upstream, log }) {
  const [{ outputs }] = await upstream(source);
  return read(event(found), log) && read(outputs.loop, log) && outputs.call.outputs.run;
} });
`;

test("a node that exits harms only itself, and a secret flows on unchanged without being shown", async () => {
  vi.stubEnv("SITE", "warehouse");
  const project = `test-${randomUUID().slice(0, 8)}`;
  const folder = scratchFolder({
    "tidegate.config.ts": `import { config } from "tidegate"; export default config({ project: "${project}" });`,
    "definitions/tasks.ts": TASKS,
  });
  const code = await ProjectProcesses.open(folder, () => {}, { cores: 1, processes: 4 });
  onTestFinished(() => code.close());
  const engine = await startEngine([], { project, worker: false });
  await deploy(engine.services, { manifest: code.manifest, actor: "test", schedules: false });
  await engine.startWorker({ code: () => code });
  const app = createApp(engine.services, { adminToken: "admin" });
  const get = async (path) => (await app.request(`/v1/${path}`, { headers: { authorization: "Bearer admin" } })).json();

  const crash = await engine.run("crash", DAY);
  await engine.reaches("crash", ["failed"]);
  expect((await get(`runs/${crash}`)).nodes).toMatchObject([
    { status: "succeeded", attempts: [{ lost: "process" }, { error: null, lost: null }] },
    {
      status: "failed",
      reason: expect.stringContaining("process.exit()"),
      attempts: [{ lost: "process" }, { lost: null }],
    },
  ]);
  expect((await get(`runs/${crash}/logs?node=bystander`)).items[0].message).toContain("no attempt is used up");

  const source = await engine.run("source", DAY);
  await engine.reaches("listener", ["succeeded"]);
  const ids = (await engine.runs()).map(({ id }) => id);
  expect((await engine.nodes((await engine.runs("listener"))[0].id)).run.output).toBe(true);
  const shown = await Promise.all([
    get(`runs/${source}/output?node=first`),
    get(`runs/${source}/output?node=loop`),
    get("events/found/occurrences"),
    ...ids.flatMap((id) => [get(`runs/${id}`), get(`runs/${id}/logs`)]),
  ]);
  expect(shown.slice(0, 2)).toEqual(Array(2).fill({ output: { site: "[redacted]-7" } }));
  expect(shown[2].items[0].payload).toEqual({ site: "[redacted]-7" });
  expect(shown).toContainEqual(expect.objectContaining({ params: { site: "[redacted]-7" } }));
  expect(JSON.stringify(shown)).not.toContain("warehouse");
  const [{ workflow_id: workflowId }] = await engine.runs("source");
  const history = await engine.workflow(workflowId).fetchHistory();
  const asText = Buffer.from(history.constructor.encode(history).finish()).toString();
  expect(asText).toContain("[redacted]-7");
  expect(asText).not.toContain("warehouse");
});
