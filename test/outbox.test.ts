// Notices on a real database, from the rules to a channel. Tests end the runs, and move the outbox's times.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { channel, dimension, externalTask, schedule, task } from "../index.ts";
import { metrics } from "../operations/maintenance/metrics.ts";
import { deliver } from "../operations/notices/deliver.ts";
import { Outbox } from "../operations/notices/outbox.ts";
import { transact } from "../operations/runtime/transact.ts";
import { unlimited } from "../rules/actions/actor.ts";
import { runTask } from "../rules/actions/run.ts";
import { checkDurations } from "../rules/alerts/slow.ts";
import { periodNamed } from "../rules/catalog/lookup.ts";
import { admit } from "../rules/runs/admission.ts";
import { endRun } from "../rules/runs/end.ts";
import { openApi } from "./support/api.ts";
import { recordingServer } from "./support/http-server.ts";

const DAY = "2020-03-01";
const job = (name, options = {}) => task(name, { ...options, run() {} });
const hook = channel("hook", { kind: "webhook", urlEnv: "HOOK_URL", perMinute: 6000 });
const pager = channel("pager", { kind: "pagerduty", urlEnv: "HOOK_URL", keyEnv: "PAGER_KEY", perMinute: 6000 });

let api: Awaited<ReturnType<typeof openApi>>;
beforeAll(async () => {
  api = await openApi();
});
afterAll(() => api.close());

async function deployed(project, declarations, send = deliver) {
  const { services } = api;
  const { sql } = services.store;
  const answer = { status: 200, headers: {} };
  const { url, received } = await recordingServer((response) =>
    response.writeHead(answer.status, answer.headers).end(),
  );
  vi.stubEnv("HOOK_URL", url);
  vi.stubEnv("PAGER_KEY", "a-long-integration-key");
  onTestFinished(() => void vi.unstubAllEnvs());
  await api.deploy(project, declarations);
  const outbox = new Outbox(services, new AbortController().signal, send);
  return {
    answer,
    /** Runs the chosen tasks and partitions, and ends them so, unless `status` is `running`. */
    run: (status, chosen = (_task) => true, period = DAY) =>
      transact(services, project, (ledger) => {
        for (const each of ledger.catalog.tasks.values()) {
          if (each.project !== project || each.partitions.size > 0 || !chosen(each)) continue;
          const run = runTask(ledger, unlimited("test"), each, periodNamed(each, period), {});
          admit(ledger);
          if (status !== "running") endRun(ledger, run, status, status === "failed" ? "No such table." : null);
        }
      }),
    /** Lets some seconds pass, and gives the requests that two workers then make. */
    async after(seconds) {
      await services.store.catalog();
      for (const table of ["notices", "channel_turns"])
        await sql`update tidegate.${sql(table)} set next_at = next_at - ${seconds} * interval '1s' where project = ${project}`;
      const workers = [outbox, new Outbox(services, new AbortController().signal, send)];
      await Promise.all(workers.map((each) => each.send(project).then(() => each.idle())));
      return received.splice(0).map(({ body }) => JSON.parse(body));
    },
    troubles: async () => (await api.get(`/v1/dashboard?project=${project}`)).channels,
    metric: async (name) =>
      Number(
        new RegExp(`^tidegate_${name}\\{project="${project}".*\\} (.*)`, "m").exec((await metrics(services)).text)[1],
      ),
  };
}

test("an urgent task's notice goes ahead of 100 failures, which make one digest", async () => {
  const tasks = Array.from({ length: 100 }, (_, index) => job(`t${index}`, { notify: hook }));
  const project = await deployed("flood", [...tasks, job("urgent", { notify: hook, priority: "highest" })]);
  await project.run("failed");
  expect(await project.after(5)).toMatchObject([
    { kind: "failure", task: "urgent" },
    { kind: "digest", count: 100, title: "100 notices about flood: 100 failure" },
  ]);
  expect(await project.after(60)).toEqual([]);
});

test("500 failed partitions make one digest, and one incident that lasts until the last has recovered", async () => {
  const tenant = dimension("tenant", { values: Array.from({ length: 500 }, (_, index) => `t${index}`) });
  const project = await deployed("tenants", [job("load", { per: tenant, notify: [hook, pager] })]);
  await project.run("failed");
  const sent = await project.after(5);
  expect(sent).toHaveLength(2);
  expect(sent.find(({ kind }) => kind === "digest").text).toMatch(
    /^load\[tenant=t\d+\] 2020-03-01 failed: No such table.\n.*and 497 more/s,
  );
  const { dedup_key } = sent.find(({ event_action }) => event_action === "trigger");
  const isLast = ({ partition }) => partition.values.tenant === "t7";
  await project.run("succeeded", (each) => !isLast(each));
  expect(await project.after(5)).toMatchObject([{ kind: "digest", count: 499 }]);
  await project.run("succeeded", isLast);
  expect(await project.after(5)).toContainEqual(expect.objectContaining({ event_action: "resolve", dedup_key }));
});

test("a failure is traced down a long chain of another project in a few rounds of loading", async () => {
  await deployed("upstream", [job("a")]);
  let last = externalTask("upstream", "a");
  for (let index = 0; index < 200; index++) last = job(`t${index}`, { after: last });
  const project = await deployed("downstream", [job("end", { after: last, notify: hook })]);
  const { id } = await api.post("/v1/tasks/a/runs?project=upstream", { period: DAY, downstream: "waiting" });
  let rounds = 0;
  await transact(api.services, "upstream", (ledger) => {
    rounds++;
    const run = ledger.run(id);
    if (run) endRun(ledger, run, "failed", "No such table.");
  });
  expect(rounds).toBeLessThan(10);
  expect(await project.after(0)).toMatchObject([{ title: `end ${DAY} is blocked: upstream/a ${DAY} failed` }]);
  await api.act("mark-success", { runs: [id] });
  expect(await project.after(0)).toMatchObject([{ title: `upstream/a ${DAY} recovered` }]);
});

test("a notice is kept and shown for as long as its channel is down, and sent when it is back", async () => {
  const project = await deployed("down", [job("a", { notify: hook })]);
  project.answer.status = 500;
  await project.run("failed");
  for (let hour = 0; hour < 15; hour++) expect(await project.after(3600)).toHaveLength(1);
  expect(await project.troubles()).toMatchObject([
    { channel: "hook", unsent: 1, title: `a ${DAY} failed`, error: expect.stringContaining("answered 500") },
  ]);
  expect(await project.metric("notices_failing")).toBe(1);
  const outsider = await api.token({ name: "outsider", role: "viewer", folders: ["other"] });
  expect((await outsider.get("/v1/dashboard")).channels).toEqual([]);
  await project.run("succeeded");
  project.answer.status = 200;
  expect(await project.after(60)).toMatchObject([{ kind: "failure" }, { kind: "recovered" }]);
  expect([await project.troubles(), await project.metric("notices_failing")]).toEqual([[], 0]);
});

test("Retry-After holds back the whole channel", async () => {
  const project = await deployed("busy", [job("a", { notify: hook }), job("b", { notify: hook })]);
  Object.assign(project.answer, { status: 429, headers: { "retry-after": "7200" } });
  await project.run("failed");
  expect(await project.after(0)).toHaveLength(1);
  project.answer.status = 200;
  expect(await project.after(3600)).toEqual([]);
  expect(await project.after(3600)).toHaveLength(2);
});

test("a refused recipient is shown", async () => {
  const refused = ["ana@example.test: 550 no such user"];
  const project = await deployed("refused", [job("a", { notify: hook })], async () => ({ refused }));
  await project.run("failed");
  await project.after(0);
  expect(await project.troubles()).toMatchObject([{ channel: "hook", unsent: 0, refused }]);
  expect(await project.metric("recipients_refused")).toBe(1);
});

test("the notices of a channel that is removed are shown, and sent if it is declared again", async () => {
  const project = await deployed("removed", [job("a", { notify: hook })]);
  await project.run("failed");
  await api.deploy("removed", [job("a")]);
  expect(await project.after(0)).toEqual([]);
  expect(await project.troubles()).toMatchObject([{ unsent: 1, error: expect.stringContaining("no longer declared") }]);
  await api.deploy("removed", [job("a", { notify: hook })]);
  expect(await project.after(60)).toHaveLength(1);
});

test("a slow run's watch is stored", async () => {
  const project = await deployed("slow", [job("a", { notify: { channel: hook, on: "slow" } })]);
  for (const day of [2, 3, 4]) await project.run("succeeded", undefined, `2020-03-0${day}`);
  await project.run("running");
  await api.services.store.sql`update tidegate.duration_watches set check_at = now() - interval '1s'`;
  await transact(api.services, null, (ledger) => checkDurations(ledger, "slow"));
  expect(await project.after(0)).toMatchObject([{ kind: "slow", period: DAY }]);
});

test("the metrics show a missed deadline, though no worker has ever run", async () => {
  const on = schedule("nightly", { every: "day", at: "02:00" });
  const project = await deployed("late", [job("a", { on, deadline: { after: "1h" } })]);
  expect(await project.metric("deadlines_missed")).toBe(0);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 26 * 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await project.metric("deadlines_missed")).toBeGreaterThan(0);
});
