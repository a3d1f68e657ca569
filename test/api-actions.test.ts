import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { event, plan, schedule, task } from "../index.ts";
import { transact } from "../operations/runtime/transact.ts";
import { openApi } from "./support/api.ts";

const run = () => null;
const period = "2026-03-02";
const january = { from: "2026-01-01", through: "2026-01-30" };
const labels = (runs) => runs.map((each) => `${each.task} ${each.period} #${each.number} ${each.status}`).sort();

const landed = event("landed", { cycle: "day" });
const a = task("a", { run });
const b = task("b", { after: [a], run });
const c = task("c", { after: [a], run });
const d = task("d", { after: [b, c], run });
const report = task("report", { owner: "ann", run });
const load = task("load", { run });
const nightly = task("nightly", { on: schedule("night", { every: "day", at: "02:00" }), run });
const reports = plan("reports", { groups: (group) => void group("all", { tasks: [report], after: [load, landed] }) });

let api: Awaited<ReturnType<typeof openApi>>;
beforeEach(async () => {
  api = await openApi();
  await api.deploy("shop", [d, reports, nightly]);
});
afterEach(() => api.close());

const allRuns = async () => (await api.get("/v1/runs?limit=1000")).items;

async function runDiamond() {
  await api.post("/v1/tasks/a/runs", { period, downstream: "waiting" });
  expect(await api.drain()).toHaveLength(4);
}

test("a backfill wakes nobody unless told to, and says who is waiting", async () => {
  const { waiting, backfills } = await api.act("backfill", { tasks: ["a"], ...january });
  expect(waiting).toHaveLength(60);
  expect(waiting[0]).toEqual({ project: "shop", task: "b", period: "2026-01-01", status: null });
  expect((await api.drain()).filter((label) => !label.startsWith("a "))).toEqual([]);
  expect(await api.get(`/v1/backfills/${backfills[0].id}`)).toMatchObject({ status: "finished", succeeded: 30 });
  expect((await api.get(`/v1/runs?backfill=${backfills[0].id}`)).items).toHaveLength(30);
});

test("a backfill's preview lists every run that it goes on to make, chosen downstream included", async () => {
  const request = { tasks: ["a"], ...january, concurrency: 3, downstream: "all", downstreamTasks: ["b"] };
  const { touched } = await api.act("backfill", { ...request, preview: true });
  expect([await allRuns(), (await api.get("/v1/backfills")).items]).toEqual([[], []]);
  await api.act("backfill", request);
  await api.drain();
  const ids = (runs, name) => runs.flatMap((each) => (each.task === name ? each.id : [])).sort();
  expect([touched.runCount, ids(touched.runs, "b").length]).toEqual([60, 30]);
  for (const name of ["a", "b"]) expect(ids(await allRuns(), name)).toEqual(ids(touched.runs, name));
});

test("a cancelled backfill makes no more runs", async () => {
  const { backfills } = await api.act("backfill", { tasks: ["load"], ...january, order: "newest" });
  const cancelled = await api.act("cancel-backfill", { backfills: [backfills[0].id] });
  expect(cancelled.backfills[0].status).toBe("cancelled");
  expect(await api.drain()).toEqual(["load 2026-01-30 #1"]);
  expect((await api.get("/v1/backfills?task=load&status=cancelled")).items).toHaveLength(1);
});

test("a retry with all downstream reruns a diamond once each, exactly as previewed", async () => {
  await runDiamond();
  const request = { tasks: ["a"], period, downstream: "all" };
  const preview = await api.act("retry", { ...request, preview: true });
  const made = ({ touched }) => labels(touched.runs.filter(({ was }) => was === null));
  expect(made(preview)).toEqual([
    `a ${period} #2 running`,
    ...["b", "c", "d"].map((name) => `${name} ${period} #2 waiting`),
  ]);
  expect(await allRuns()).toHaveLength(4);
  expect(labels((await api.act("retry", request)).touched.runs)).toEqual(labels(preview.touched.runs));
  expect(await api.drain()).toEqual(["a", "b", "c", "d"].map((name) => `${name} ${period} #2`));
});

test("all that is stale is retried in order", async () => {
  await runDiamond();
  await api.post("/v1/tasks/a/runs", { period });
  await api.drain();
  expect((await api.act("retry", { filter: { stale: true } })).done).toBe(3);
  expect((await api.drain()).at(-1)).toBe(`d ${period} #2`);
  expect((await api.get("/v1/runs?stale=true&newest=true")).items).toEqual([]);
});

test("a batch goes on past an item that it cannot act on, is done once for its key, and is audited", async () => {
  await api.act("run", { tasks: ["a", "load"], period });
  await api.end((await api.get("/v1/runs?task=load")).items[0].id, "failed");
  const send = () => api.act("retry", { filter: { period } }, { "idempotency-key": "once" });
  const answer = await send();
  expect(labels(answer.runs)).toEqual([`load ${period} #2 running`]);
  expect(answer.refused).toMatchObject([{ detail: `a ${period} is still running.` }]);
  expect(await send()).toEqual(answer);
  expect((await api.get("/v1/audit?task=load")).items).toMatchObject([
    { action: "retry", actor: "admin", subject: answer.runs[0].id },
    { action: "run", details: { period } },
  ]);
});

test("a range is marked as succeeded without runs, once", async () => {
  for (const _ of [1, 2]) await api.act("mark-success", { tasks: ["load"], ...january, downstream: "none" });
  expect(await allRuns()).toHaveLength(30);
});

test("a waived input is not waited for", async () => {
  await api.post("/v1/tasks/load/runs", { period, downstream: "waiting" });
  await api.drain();
  await api.act("waive", { tasks: ["report"], period, input: "landed" });
  expect(await api.drain()).toEqual([`report ${period} #1`]);
});

test("a paused plan holds its runs until it is resumed", async () => {
  const { touched } = await api.act("pause", { filter: { plan: ["reports"] } });
  expect(touched.tasks).toMatchObject([{ name: "report", before: { mode: "normal" }, after: { mode: "paused" } }]);
  const days = { from: "2026-03-01", through: "2026-03-03" };
  await api.act("mark-success", { tasks: ["load"], ...days });
  expect((await api.act("send", { events: [{ event: "landed", ...days }] })).occurrences).toHaveLength(3);
  expect(await api.drain()).toEqual([]);
  await api.act("resume-run", { tasks: ["report"], period: "2026-03-01" });
  const resumed = await api.act("resume", { tasks: ["report"], held: "latest" });
  expect(resumed.touched.runs.map(({ was, status }) => `${was} ${status}`)).toEqual([
    "paused skipped",
    "paused queued",
  ]);
  expect(await api.drain()).toEqual(["report 2026-03-01 #1", "report 2026-03-03 #1"]);
});

test("a period that is not yet due can be paused", async () => {
  const [next] = (await api.get("/v1/tasks/nightly")).nextFirings;
  await api.act("pause-run", { tasks: ["nightly"], period: next.period });
  expect((await api.get("/v1/tasks/nightly")).heldPeriods).toEqual([next.period]);
  await api.act("resume-run", { tasks: ["nightly"], period: next.period });
  expect((await api.get("/v1/tasks/nightly")).heldPeriods).toEqual([]);
});

test("overrides outlast a deploy, show as such, and can be cleared", async () => {
  await api.act("override", { tasks: ["report"], owner: "bob", priority: "high" });
  await api.act("override-event", { events: ["landed"], validFor: "2h" });
  await api.deploy("shop", [d, reports]);
  expect((await api.get("/v1/tasks?owner=bob")).items).toMatchObject([{ overridden: ["priority", "owner"] }]);
  expect(await api.get("/v1/events/landed")).toMatchObject({ validForMs: 7_200_000, overridden: ["validFor"] });
  await api.act("override", { tasks: ["report"], owner: null });
  await api.act("override-event", { events: ["landed"], validFor: null });
  expect(await api.get("/v1/tasks/report")).toMatchObject({ owner: "ann", priority: "high", overridden: ["priority"] });
  expect(await api.get("/v1/events/landed")).toMatchObject({ validForMs: null, overridden: [] });
});

test("revoking an occurrence makes what it released stale, and lets the next one fire the period again", async () => {
  await api.act("mark-success", { tasks: ["load"], period });
  const { id } = await api.post("/v1/events/landed", { period });
  await api.drain();
  const { occurrences, touched } = await api.act("revoke", { occurrences: [id] });
  expect([occurrences[0].state, touched.runs]).toMatchObject([
    "revoked",
    [
      { task: "report", number: 1, stale: true },
      { task: "report", number: 2, status: "waiting" },
    ],
  ]);
  expect(await api.drain()).toEqual([]);
  await api.post("/v1/events/landed", { period });
  expect(await api.drain()).toEqual([`report ${period} #2`]);

  const far = await api.send("POST", "/v1/events/landed", { period: "2099-12-03" });
  expect(far.body).toMatchObject({ field: "period", fix: expect.stringContaining("aheadAtMost") });
});

test("a retry does not keep outputs that were made from a replaced input, unless forced", async () => {
  const steps = task("steps", {
    after: a,
    nodes: (node) => void node("write", { after: { read: node("read", { run }) }, run }),
  });
  await api.deploy("shop", [steps]);
  await api.end((await api.post("/v1/tasks/a/runs", { period, downstream: "waiting" })).id);
  const [{ id }] = (await api.get("/v1/runs?task=steps")).items;
  await transact(api.services, null, (ledger) => {
    const read = ledger.nodes.by.name.find("read", id);
    if (read) ledger.nodes.update(read, { status: "succeeded" });
  });
  await api.end(id, "failed");
  await api.end((await api.post("/v1/tasks/a/runs", { period })).id);

  const retry = { runs: [id], from: "failed" };
  const refused = await api.send("POST", "/v1/actions/retry", retry);
  expect(refused).toMatchObject({ status: 409, body: { detail: expect.stringContaining("read the old one") } });
  expect((await api.act("retry", { ...retry, force: true })).runs).toMatchObject([{ number: 2, status: "running" }]);
});

test("backfills of a chain that start together run each period in the order of the graph", async () => {
  await api.end((await api.post("/v1/tasks/a/runs", { period })).id, "failed");
  const { runs, touched, blocked } = await api.act("backfill", {
    tasks: ["d", "b", "a"],
    from: period,
    through: period,
  });
  expect([runs, labels(touched.runs), blocked]).toEqual([[], [`a ${period} #2 running`], []]);
  expect(await api.drain()).toEqual([`a ${period} #2`, `b ${period} #1`, `d ${period} #1`]);
});

test("a backfill lists the periods whose input failed, and runs them only if forced", async () => {
  const range = { tasks: ["d"], from: "2026-01-01", through: "2026-01-03" };
  await api.end((await api.post("/v1/tasks/a/runs", { period: "2026-01-02" })).id, "failed");
  const blocked = [{ task: "d", period: "2026-01-02", failedRun: { task: "a", status: "failed" } }];
  const preview = await api.act("backfill", { ...range, preview: true });
  expect(preview).toMatchObject({ blocked, blockedCount: 1, touched: { runCount: 2 } });
  const answer = await api.act("backfill", range);
  expect(answer).toMatchObject({ blocked, blockedCount: 1 });
  expect(await api.drain()).toEqual(["d 2026-01-01 #1", "d 2026-01-03 #1"]);
  expect(await api.get(`/v1/backfills/${answer.backfills[0].id}`)).toMatchObject({
    status: "finished",
    total: 3,
    succeeded: 2,
    blocked: 1,
    blockedPeriods: ["2026-01-02"],
  });
  expect(await api.act("backfill", { ...range, force: true })).toMatchObject({ blocked: [] });
  expect(await api.drain()).toContain("d 2026-01-02 #1");
});

test("a batch takes as many rounds of loading for hundreds of items as for a few", async () => {
  const batch = vi.spyOn(api.services.store, "commit");
  const rounds = async (name, request) => {
    let count = 0;
    batch.mockImplementationOnce((work) =>
      api.services.store.commit({ ...work, transition: (...given) => ++count && work.transition(...given) }),
    );
    expect((await api.act(name, request)).done).toBe(365);
    return count;
  };
  const year = { from: "2025-01-01", through: "2025-12-31" };
  expect(await rounds("send", { events: [{ event: "landed", ...year }] })).toBeLessThan(10);
  expect(await rounds("mark-success", { tasks: ["a"], ...year })).toBeLessThan(10);
  expect(await rounds("retry", { filter: { task: ["a"] }, downstream: "all" })).toBeLessThan(10);
  expect(await rounds("terminate", { filter: { task: ["d"] } })).toBeLessThan(10);
});

function layers(width) {
  const tasks = (prefix) => Array.from({ length: width }, (_, index) => task(`${prefix}${index}`, { run }));
  const groups = (group) => {
    const raw = group("raw", { tasks: tasks("raw"), after: [landed] });
    group("mart", { tasks: tasks("mart"), after: [group("clean", { tasks: tasks("clean"), after: [raw] })] });
  };
  return [plan("layers", { groups })];
}

const releasedBy = async (name) => {
  const [{ id }] = (await api.get(`/v1/runs?task=${name}`)).items;
  return (await api.get(`/v1/runs/${id}`)).releasedBy.runs.map((each) => each.task).sort();
};

test("a group's runs that one action makes share a record of their inputs", async () => {
  await api.deploy("shop", layers(3));
  const tasks = ["raw0", "raw1", "clean0", "clean1", "raw2", "clean2"];
  await api.act("mark-success", { tasks, period, downstream: "none" });
  expect(await releasedBy("clean2")).toEqual(["raw0", "raw1", "raw2"]);
  expect(await api.services.store.sql`select from tidegate.releases`).toHaveLength(3);
  await api.act("run", { tasks: ["raw0"], period });
  expect(
    (await allRuns())
      .filter(({ stale }) => stale)
      .map(({ task }) => task)
      .sort(),
  ).toEqual(["clean0", "clean1", "clean2"]);
});

test("one action reruns what is downstream of each of its tasks, once", async () => {
  await api.deploy("shop", layers(2));
  await api.act("run", { tasks: ["raw0", "raw1"], period, downstream: "all" });
  const waiting = (await allRuns()).filter(({ status }) => status === "waiting");
  expect(waiting.map(({ task }) => task).sort()).toEqual(["clean0", "clean1", "mart0", "mart1"]);
});

test("an action that reaches too many records is refused without loading them", async () => {
  const inputs = Array.from({ length: 200 }, (_, index) => event(`e${index}`, { cycle: "day" }));
  await api.deploy("shop", [task("wide", { after: inputs, run })]);
  const range = { from: "1990-01-01", through: "2026-01-01" };
  const { status, body } = await api.send("POST", "/v1/actions/mark-success", { tasks: ["wide"], ...range });
  expect([status, body.detail]).toEqual([413, "That would read or change over 2,000,000 records."]);
  expect(await allRuns()).toEqual([]);
});

test("a burst in a queue is run in order, however many share a period", async () => {
  await api.close();
  api = await openApi({ clock: () => Date.parse("2026-03-02T00:00Z") });
  await api.deploy("shop", [task("each", { after: [event("files")], run })]);
  for (let count = 0; count < 25; count++) await api.post("/v1/events/files", {});
  expect(await api.drain()).toEqual(Array.from({ length: 25 }, (_, index) => `each 2026-03-02T00:00 #${index + 1}`));
});
