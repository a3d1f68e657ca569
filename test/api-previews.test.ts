// What is confirmed is what was previewed, and "done" means done.

import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { startApi } from "../api/server.ts";
import { event, task } from "../index.ts";
import { inspect } from "../operations/runtime/transact.ts";
import { ADMIN, openApi } from "./support/api.ts";

const run = () => null;
const DAYS = ["2026-03-01", "2026-03-02", "2026-03-03"];
const [period] = DAYS;
const changes = ({ touched }) => touched.runs.map((each) => `${each.task} ${each.was} → ${each.becomes}`);

const landed = event("landed", { cycle: "day", validFor: "1h" });
const a = task("a", { after: [landed], run });
const [b, c] = ["b", "c"].map((name) => task(name, { after: [a], run }));
const params = z.object({
  region: z.string().default("eu"),
  range: z.object({ days: z.int() }).optional(),
  extra: z.looseObject({}).optional(),
});
const declarations = [
  task("d", { after: [b, c], run }),
  ...["feed-a", "feed-b", "feed-a2"].map((name) => task(name, { params, run })),
  task("each", { after: [event("files")], run }),
];

let api: Awaited<ReturnType<typeof openApi>>;
let projects = 0;
let project: string;
const inProject = (path) => `${path}${path.includes("?") ? "&" : "?"}project=${project}`;
const send = (name, body) => api.send("POST", inProject(`/v1/actions/${name}`), body);
const act = (name, body) => api.post(inProject(`/v1/actions/${name}`), body);
const get = (path) => api.get(inProject(path));
const runs = async (query = "") => (await get(`/v1/runs?limit=1000&${query}`)).items;
async function newProject() {
  project = `p${projects++}`;
  await api.deploy(project, declarations);
}
async function ended(name, day, status = "failed") {
  const [{ id }] = (await act("run", { tasks: [name], period: day })).runs;
  await api.end(id, status);
  return id;
}

beforeAll(async () => {
  api = await openApi();
});
beforeEach(newProject);
afterAll(() => api.close());

test("a confirmation is refused once the set has changed, or with other options", async () => {
  for (const day of DAYS.slice(0, 2)) await ended("feed-a", day);
  const request = { filter: { status: ["failed"] } };
  const { fingerprint } = await act("mark-success", { ...request, preview: true });
  expect((await send("mark-success", { ...request, downstream: "all", confirm: fingerprint })).status).toBe(409);
  await ended("feed-a", DAYS[2]);
  expect(await send("mark-success", { ...request, confirm: fingerprint })).toMatchObject({
    status: 409,
    body: { field: "confirm" },
  });
  expect(await runs("status=succeeded")).toEqual([]);
  const again = await act("mark-success", { ...request, preview: true });
  expect((await act("mark-success", { ...request, confirm: again.fingerprint })).done).toBe(3);
});

test("the command line shows the new preview in place of one that no longer holds", async () => {
  const server = await startApi(api.services, { port: 0, adminToken: ADMIN });
  onTestFinished(() => server.close());
  const options = { env: { TIDEGATE_URL: server.url, TIDEGATE_TOKEN: ADMIN, NO_COLOR: "1" }, reject: false };
  const main = join(import.meta.dirname, "../cli/main.ts");
  const mark = (fingerprint) =>
    execa(
      options,
    )`node --import tsx ${main} mark-success --in ${project} --status failed --reason Checked --confirm ${fingerprint}`;
  await ended("feed-a", period);
  const { fingerprint } = await act("mark-success", { filter: { status: ["failed"] }, preview: true });
  await ended("feed-b", period);
  const refused = await mark(fingerprint);
  expect(refused).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("Preview of 2 items"),
    stderr: expect.stringContaining("nothing was done"),
  });
  const confirmed = await mark(/--confirm (\w+)/.exec(refused.stdout)[1]);
  expect(confirmed).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Done: 2 items") });
  expect((await api.get("/v1/audit?limit=1")).items[0].details.reason).toBe("Checked");
});

test("a backfill can be cancelled as previewed while its runs come and go", async () => {
  const { backfills } = await act("backfill", { tasks: ["feed-a"], from: period, through: DAYS[2] });
  const request = { backfills: [backfills[0].id] };
  const preview = await act("cancel-backfill", { ...request, preview: true });
  expect(changes(preview)).toEqual(["feed-a running → terminated"]);
  await api.end(preview.touched.runs[0].id);
  expect((await act("cancel-backfill", { ...request, confirm: preview.fingerprint })).backfills).toMatchObject([
    { status: "cancelled", was: { status: "running" } },
  ]);
});

test("a preview lists the runs that a send or a longer validity starts, and counts a long range", async () => {
  const sent = await act("send", { events: [{ event: "landed", period }], preview: true });
  expect(changes(sent)).toEqual(["a null → running"]);
  const range = { event: "landed", from: "2020-01-01", through: "2023-12-31" };
  expect(await act("send", { events: [range], preview: true })).toMatchObject({
    occurrenceCount: 1461,
    touched: { runCount: 1461, moreRuns: false },
  });

  await api.post(inProject("/v1/events/landed"), { period });
  await api.services.store.sql`delete from tidegate.wakes`;
  await api.services.store.sql`update tidegate.occurrences set received_at = received_at - interval '2 hours'`;
  await api.deploy(project, [...declarations, task("added", { run })]);
  await act("run", { tasks: ["a"], period, checkInputs: true });
  const longer = await act("override-event", { events: ["landed"], validFor: "3h", preview: true });
  expect(changes(longer)).toEqual(["a waiting → running"]);
  expect(longer.occurrences).toMatchObject([{ period, state: "live" }]);
  expect((await act("override-event", { events: ["landed"], validFor: "90m", preview: true })).occurrences).toEqual([]);
  expect(longer.touched.events).toMatchObject([
    { before: { validForMs: 3_600_000 }, after: { validForMs: 10_800_000 } },
  ]);
});

test("an action takes names that only resemble the search only if asked to", async () => {
  for (const name of ["feed-a", "feed-b", "feed-a2"]) await ended(name, period);
  const retried = async (q, fuzzy?) =>
    (await act("retry", { filter: { q }, fuzzy, preview: true })).runs.map((each) => each.task).sort();
  expect(await retried("feed-a")).toEqual(["feed-a"]);
  expect(await retried("ed-a")).toEqual(["feed-a", "feed-a2"]);
  expect(await retried("feed-c")).toEqual([]);
  expect(await retried("feed-a", true)).toEqual(["feed-a", "feed-a2", "feed-b"]);
  expect((await act("pause", { filter: { q: "feed-a" } })).touched.tasks).toMatchObject([{ name: "feed-a" }]);
});

test("a parameter that the task does not declare is refused", async () => {
  const id = await ended("feed-a", period);
  const misspelt = { params: { regoin: "x" } };
  for (const [name, body] of [
    ["run", { tasks: ["feed-a"], period }],
    ["retry", { runs: [id] }],
    ["backfill", { tasks: ["feed-a"], from: period, through: period }],
  ])
    expect((await send(name, { ...body, ...misspelt })).body).toMatchObject({
      field: "params.regoin",
      detail: expect.stringContaining('Did you mean "region"'),
    });
  const running = (name, given) => send("run", { tasks: [name], period, params: given });
  expect((await running("feed-a", { range: { days: 1, dyas: 2 } })).body.field).toBe("params.range.dyas");
  expect((await running("a", { region: "us" })).status).toBe(422);
  expect((await running("feed-a", { extra: { any: 1 } })).status).toBe(200);
});

test("a dry task stays dry through a pause, and after it", async () => {
  await act("override", { tasks: ["a"], mode: "dry-run" });
  for (const _ of [1, 2]) await act("pause", { tasks: ["a"] });
  expect((await act("run", { tasks: ["a"], period: DAYS[1] })).runs).toMatchObject([{ dry: true }]);
  await act("send", { events: [{ event: "landed", period }] });
  const { touched } = await act("resume", { tasks: ["a"], held: "all" });
  expect(touched.tasks).toMatchObject([{ after: { mode: "dry-run" } }]);
  expect(touched.runs[0]).toMatchObject({ task: "a", was: "paused", dry: true });

  await act("override", { tasks: ["a"], mode: null });
  await act("pause", { tasks: ["a"] });
  await act("resume", { tasks: ["a"] });
  expect(await get("/v1/tasks/a")).toMatchObject({ mode: "normal", overridden: [] });
});

test("a revoked payload of a queue is not processed, unless a retry is forced", async () => {
  const { occurrences, touched } = await act("send", { events: [{ event: "files" }, { event: "files" }] });
  const [first, second] = touched.runs;
  expect(changes(await act("revoke", { occurrences: [occurrences[1].id] }))).toEqual(["each queued → skipped"]);
  await api.end(first.id);
  expect((await send("retry", { runs: [second.id] })).body.detail).toContain("has been revoked");
  expect((await act("retry", { runs: [second.id], force: true })).runs).toMatchObject([{ stale: true }]);
});

test("an action on one run of a queue leaves the other occurrences' runs as they are", async () => {
  const sent = await act("send", { events: Array.from({ length: 4 }, () => ({ event: "files" })) });
  const ids = sent.touched.runs.map(({ id }) => id);
  expect((await act("pause-run", { runs: [ids[2]] })).touched.runs).toMatchObject([{ id: ids[2], status: "paused" }]);
  await act("pause-run", { runs: [ids[3]] });
  for (const id of ids.slice(0, 2)) await api.end(id, "failed");
  expect(changes(await act("mark-success", { runs: [ids[0]] }))).toContain("each null → succeeded");
  expect((await act("mark-success", { runs: [ids[0]] })).done).toBe(0);
  expect((await runs("status=failed&newest=true")).map(({ id }) => id)).toEqual([ids[1]]);
  await act("resume-run", { runs: [ids[2]] });
  expect((await runs("status=paused")).map(({ id }) => id)).toEqual([ids[3]]);
});

const numbered = async (name) =>
  (await runs(`task=${name}`)).map(({ number, status }) => `#${number} ${status}`).reverse();

test("a paused run that was overtaken is resumed as the newest, so that its end counts", async () => {
  await act("pause", { tasks: ["a"] });
  await act("send", { events: [{ event: "landed", period }] });
  await ended("a", period, "succeeded");
  await act("resume", { tasks: ["a"], held: "all" });
  await api.judge();
  expect(await numbered("a")).toEqual(["#1 skipped", "#2 succeeded", "#3 running"]);
  expect(await numbered("b")).toEqual([]);
  const [resumed] = await runs("status=running");
  await api.end(resumed.id, "failed");
  expect((await get("/v1/dashboard")).failed).toMatchObject([{ id: resumed.id, cause: "inputs" }]);
});

test("terminating or marking a period leaves no older run of it to go on", async () => {
  for (const _ of [1, 2]) await act("run", { tasks: ["feed-a"], period });
  expect((await send("mark-success", { tasks: ["feed-a"], period })).body.detail).toContain("still running");
  expect((await act("terminate", { filter: { status: ["running"] }, preview: true })).done).toBe(1);

  for (const day of [DAYS[1], DAYS[1], DAYS[2], DAYS[2]]) await act("run", { tasks: ["feed-a"], period: day });
  expect(changes(await act("terminate", { tasks: ["feed-a"], period: DAYS[1] }))).toEqual(
    Array(2).fill("feed-a queued → terminated"),
  );
  expect(changes(await act("mark-success", { tasks: ["feed-a"], period: DAYS[2] })).sort()).toEqual([
    "feed-a queued → skipped",
    "feed-a queued → succeeded",
  ]);
});

test("the dashboard says which run a queued one is behind", async () => {
  for (const day of DAYS.slice(0, 2)) await act("run", { tasks: ["feed-a"], period: day });
  expect((await get("/v1/dashboard")).waiting).toMatchObject([
    { waitingFor: "feed-a 2026-03-02 is queued behind feed-a 2026-03-01, which is running." },
  ]);
});

test("a queue's failure is not hidden by a success in the same minute, and is what its period retries", async () => {
  const [bad, good] = (await act("send", { events: [{ event: "files" }, { event: "files" }] })).touched.runs;
  await api.end(bad.id, "failed");
  await api.end(good.id);
  const minute = { tasks: ["each"], period: bad.period };
  const shown = async () => [
    (await get(`/v1/tasks/each/why?period=${bad.period}`)).reason.status,
    (await get("/v1/tasks/each/periods")).items.find((cell) => cell.period === bad.period).run.status,
  ];
  expect(await shown()).toEqual(["failed", "failed"]);
  expect((await act("mark-success", { ...minute, preview: true })).done).toBe(1);
  await api.end((await act("retry", minute)).runs[0].id);
  expect(await runs("status=failed&newest=true")).toEqual([]);
  expect(await shown()).toEqual(["succeeded", "succeeded"]);
});

test("retrying a queue's minute takes all its failures, and each retry is for its own occurrence", async () => {
  const { touched, occurrences } = await act("send", { events: [{ event: "files" }, { event: "files" }] });
  for (const { id } of touched.runs) await api.end(id, "failed");
  const retried = await act("retry", { tasks: ["each"], period: touched.runs[0].period });
  const behind = await inspect(api.services, (ledger) =>
    retried.runs.map(({ id }) => ledger.run(id)?.details.occurrence),
  );
  expect(behind).toEqual(occurrences.map(({ id }) => id));
});

test("what changes nothing is not done, and is not audited", async () => {
  const failed = await ended("feed-a", period);
  const [retry] = (await act("retry", { runs: [failed] })).runs;
  const range = { tasks: ["feed-b"], from: period, through: DAYS[2] };
  await act("backfill", range);
  await act("mark-success", { tasks: ["feed-a2"], period });
  const audit = await get("/v1/audit");
  for (const [name, body, why] of [
    ["retry", { runs: [failed] }, "retried already, as #2"],
    ["backfill", range, "running already"],
    ["resume", { tasks: ["a"] }, "a is not paused"],
    ["resume-run", { tasks: ["a"], period }, "is not paused"],
    ["mark-success", { tasks: ["feed-a2"], period }, "succeeded already"],
    ["override", { tasks: ["a"], owner: null }, "set so already"],
    ["override-event", { events: ["landed"], validFor: null }, "set so already"],
  ])
    expect(await act(name, body)).toMatchObject({ done: 0, unchanged: [{ detail: expect.stringContaining(why) }] });
  expect(await get("/v1/audit")).toEqual(audit);

  await api.end(retry.id, "failed");
  expect((await send("retry", { runs: [failed] })).body).toMatchObject({
    status: 409,
    fix: expect.stringContaining(retry.id),
  });
});

test("marking a succeeded period again counts as done if that releases what waits", async () => {
  await ended("a", period, "succeeded");
  const marked = await act("mark-success", { tasks: ["a"], period });
  expect([marked.done, changes(marked)]).toEqual([1, ["b null → running", "c null → running"]]);
});

test("repeating a running backfill changes its concurrency and its order", async () => {
  const range = { tasks: ["feed-a"], from: period, through: DAYS[2] };
  const [{ id }] = (await act("backfill", range)).backfills;
  const { backfills, touched } = await act("backfill", { ...range, concurrency: 2, order: "newest" });
  expect(backfills).toMatchObject([{ id, concurrency: 2, order: "newest", was: { concurrency: 1, order: "oldest" } }]);
  expect(touched.runs).toMatchObject([{ period: DAYS[2], status: "running" }]);
});

test("a succeeded run has no failed nodes to retry", async () => {
  const id = await ended("a", period, "succeeded");
  expect((await send("retry", { runs: [id], from: "failed" })).body.detail).toContain("none of its nodes failed");
  expect(await runs()).toHaveLength(1);
});

const some = (...values) => fc.constantFrom(...values);
const day = some(...DAYS);
const tasks = fc.subarray(["a", "b", "c", "d"], { minLength: 1 });
const downstream = some("none", "waiting", "all");
const filter = fc.record({ task: tasks });
const anyAction = fc.oneof(
  fc.tuple(some("run", "mark-success"), fc.record({ tasks, period: day, downstream })),
  fc.tuple(some("retry", "mark-success"), fc.record({ filter, downstream })),
  fc.tuple(some("terminate", "pause-run", "resume-run"), fc.record({ filter })),
  fc.tuple(some("pause"), fc.record({ tasks })),
  fc.tuple(some("resume"), fc.record({ tasks, held: some("none", "latest", "all") })),
  fc.tuple(some("override"), fc.record({ tasks, mode: some("dry-run", null) })),
  fc.tuple(some("waive"), fc.record({ tasks: some(["d"]), period: day, input: some("b", "c") })),
  fc.tuple(some("override-event"), fc.record({ events: some(["landed"]), validFor: some("1ms", "forever", null) })),
  fc.tuple(some("backfill"), fc.record({ tasks, from: some(period), through: some(period), downstream })),
  day.map((through) => ["send", { events: [{ event: "landed", from: period, through }] }]),
  day.map((each) => ["revoke", { occurrences: [`landed/${each}/1`] }]),
);

test("an action changes exactly what its preview listed", async () => {
  const states = async () => new Map((await runs()).map((each) => [each.id, each]));
  const modes = async () => new Map((await get("/v1/tasks")).items.map(({ name, mode }) => [name, mode]));
  const state = ({ id, status, stale, dry }) => `${id} ${status} ${stale} ${dry}`;
  let changed = 0;
  const story = fc.array(fc.tuple(anyAction, some("succeeded", "failed", null)), { minLength: 8, maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(story, async (steps) => {
      await newProject();
      for (const [[name, given], ending] of steps) {
        const body = name === "revoke" ? { occurrences: [`${project}/${given.occurrences[0]}`] } : given;
        const [runsBefore, modesBefore] = [await states(), await modes()];
        const { status, body: preview } = await send(name, { ...body, preview: true });
        if (status !== 200) {
          expect((await send(name, body)).status).toBe(status);
          continue;
        }
        expect((await act(name, { ...body, confirm: preview.fingerprint })).done).toBe(preview.done);
        await api.judge();

        const after = await states();
        const expected = new Map([...runsBefore, ...preview.touched.runs.map((each) => [each.id, each])]);
        // A backfill's preview also lists, as queued, the runs that wait for a backfill of their input.
        for (const { id, status } of name === "backfill" ? preview.touched.runs : []) {
          if (status !== "queued") continue;
          if (!after.has(id)) expected.delete(id);
          else if (after.get(id).status === "waiting") expected.set(id, after.get(id));
        }
        expect([...after.values()].map(state).sort()).toEqual([...expected.values()].map(state).sort());
        for (const { id, was } of preview.touched.runs) expect(was).toBe(runsBefore.get(id)?.status ?? null);
        const newModes = preview.touched.tasks.map((each) => [each.name, each.after.mode]);
        expect(await modes()).toEqual(new Map([...modesBefore, ...newModes]));
        if (preview.done === 0) expect(preview.touched).toMatchObject({ runCount: 0, taskCount: 0 });
        changed += preview.touched.runCount;

        const running = [...after.values()].find((each) => each.status === "running");
        if (running && ending) await api.end(running.id, ending);
      }
    }),
    { seed: 20270105, numRuns: 18, endOnFailure: true },
  );
  expect(changed).toBeGreaterThan(100);
});
