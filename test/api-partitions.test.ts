// Partitions as an operator and a sender meet them.
import { afterEach, beforeEach, expect, test } from "vitest";
import { dimension, event, task } from "../index.ts";
import { openApi } from "./support/api.ts";

const run = () => null;
const period = "2026-03-01";
const AWKWARD = `=Acme/"Söhne", 100% & co's @x`;

const region = dimension("region", { values: ["eu", "us"] });
const tenant = dimension("tenant");
const landed = event("landed", { cycle: "day", per: tenant });
const load = task("load", { after: landed, per: [tenant, region], run });
const mart = task("mart", { after: load, per: tenant, run });
const total = task("total", { after: mart, run });

let api: Awaited<ReturnType<typeof openApi>>;
const member = (body) => api.post("/v1/dimensions/tenant/members", body);
const of = (value) => `partition=${encodeURIComponent(`tenant=${value}`)}`;
const runs = async (query = "") => (await api.get(`/v1/runs?order=asc&${query}`)).items;
const named = (items) => items.map(({ task, partition = {} }) => [task, ...Object.values(partition)].join(" ")).sort();
async function land(value) {
  const sent = await api.post("/v1/events/landed", { period, partition: { tenant: value } });
  await api.judge();
  return sent;
}
/** Everything of a succeeds, and the awkward tenant's load fails in eu. */
async function oneFailure() {
  for (const value of ["a", AWKWARD]) await land(value);
  const [failing] = await runs(`${of(AWKWARD)}&partition=region=eu`);
  await api.end(failing.id, "failed");
  await api.drain();
  return failing;
}

beforeEach(async () => {
  api = await openApi();
  await api.deploy("shop", [total], { total: "finance" });
  await member({ members: ["a", AWKWARD].map((value) => ({ value, from: "2026-01-01" })) });
});
afterEach(() => api.close());

test("members are added, retired, listed and audited, and are no deploy", async () => {
  expect(await member({ value: 7, from: "20260302" })).toMatchObject({ changed: [{ value: "7", counts: true }] });
  expect(await member({ value: "7" })).toEqual({ changed: [] });
  expect((await member({ value: "7", through: "2026-03-05" })).changed).toEqual([
    { value: "7", counts: false, spans: [{ from: "2026-03-02", through: "2026-03-05" }] },
  ]);
  expect((await api.get("/v1/dimensions")).items).toMatchObject([
    { name: "region", source: "values", members: 2, tasks: ["load"] },
    { name: "tenant", source: "api", members: 2, allMembers: 3, tasks: ["load", "mart"], events: ["landed"] },
  ]);
  expect((await api.get("/v1/dimensions/tenant/members?q=acme")).items).toMatchObject([{ value: AWKWARD }]);
  expect((await api.get("/v1/audit?action=members")).items[0]).toMatchObject({
    subject: "tenant=7",
    details: { counts: "from 2026-03-02 through 2026-03-05" },
  });
  expect((await api.get("/v1/deploys")).items).toHaveLength(1);
  expect((await api.deploy("shop", [total], { total: "finance" })).changed).toBe(false);
});

test.each([
  ["tenant", { value: " a" }, 422, "starts or ends with a space"],
  ["tenant", { value: "x", from: "2026-03-02", through: "2026-03-01" }, 422, "after its end"],
  ["tenant", { value: "x", from: "March" }, 422, "March"],
  ["tenant", { value: "typo", through: "2026-03-01" }, 404, "no member"],
  ["region", { value: "asia" }, 409, "declared values"],
  ["tenants", { value: "x" }, 404, 'Did you mean "tenant"'],
])("a change of %s by %j is refused", async (name, body, status, detail) => {
  const answer = await api.send("POST", `/v1/dimensions/${name}/members`, body);
  expect([answer.status, answer.body.detail]).toEqual([status, expect.stringContaining(detail)]);
});

test("an occurrence is of one known member, in a period for which it counts", async () => {
  const refusal = async (body) => (await api.send("POST", "/v1/events/landed", body)).body.detail;
  expect(await refusal({ period })).toContain("no member was given");
  expect(await refusal({ period, partition: { tenant: "z" } })).toContain("no partition tenant=z");
  expect(await refusal({ period: "2025-12-31", partition: { tenant: "a" } })).toContain("count from 2026-01-01");

  const { id, partition } = await land(AWKWARD);
  expect(partition).toEqual({ tenant: AWKWARD });
  expect(named(await runs())).toEqual([`load eu ${AWKWARD}`, `load us ${AWKWARD}`]);
  expect((await api.get("/v1/events/landed/occurrences")).items).toMatchObject([{ id, partition }]);
  expect((await api.get(`/v1/events/landed/occurrences?${of("a")}`)).items).toEqual([]);
  expect((await api.act("revoke", { occurrences: [id] })).occurrences).toMatchObject([{ state: "revoked", partition }]);
});

test("every view shows the one partition that failed", async () => {
  const { id, partition } = await oneFailure();
  const why = await api.get(`/v1/tasks/total/why?period=${period}`);
  expect(why.rootCauses).toMatchObject([{ runId: id, subject: { name: "load", partition } }]);
  expect(why.rootCauses[0].fix).toContain(`--partition 'tenant==Acme/"Söhne", 100% & co'\\''s @x'`);
  expect((await api.get(`/v1/tasks/mart/why?period=${period}&${of("a")}`)).reason.code).toBe("succeeded");

  const dashboard = await api.get("/v1/dashboard");
  expect(dashboard.failed).toMatchObject([{ id, partition }]);
  expect(named(dashboard.unfired)).toEqual([`mart ${AWKWARD}`, "total"]);
  expect((await api.get("/v1/tasks?q=load")).items).toMatchObject([{ per: ["region", "tenant"], lastRun: { id } }]);
  const { vertices } = await api.get(`/v1/tasks/total/graph?up=3&period=${period}`);
  expect(vertices.map(({ name, state }) => `${name} ${state}`).sort()).toEqual([
    "landed live",
    "load failed",
    "mart no run",
    "total no run",
  ]);

  const [cell] = (await api.get(`/v1/tasks/mart/periods?through=${period}&limit=1`)).items;
  expect(cell).toMatchObject({
    run: null,
    partitions: [
      { state: "no run", count: 1 },
      { state: "succeeded", count: 1 },
    ],
  });
  const grid = await api.get(`/v1/tasks/load/grid?through=${period}&periods=1&limit=3`);
  expect(grid.items.map(({ cells }) => cells[0].state)).toEqual(["failed", "succeeded", "succeeded"]);
  const rest = await api.get(`/v1/tasks/load/grid?through=${period}&periods=1&cursor=${grid.next}`);
  expect(rest.items).toMatchObject([{ partition: { region: "us", tenant: "a" } }]);
  const unfinished = await api.get(`/v1/tasks/load/grid?through=${period}&periods=1&unfinished=true`);
  expect(unfinished.items).toMatchObject([{ partition, cells: [{ runId: id }] }]);
  expect(await api.get("/v1/runs.csv?status=failed")).toContain(`"region=eu, tenant==Acme/""Söhne"", 100% & co's @x"`);
});

test("a retry of all partitions takes only those that need it, and a filter's slip is refused", async () => {
  await oneFailure();
  expect((await api.send("GET", `/v1/runs?${of("typo")}`)).status).toBe(404);
  expect((await api.send("GET", `/v1/runs?${of("a")}&${of("b")}`)).status).toBe(422);
  expect(
    (await api.send("POST", "/v1/actions/run", { tasks: ["total"], period, partition: { tenant: "a" } })).status,
  ).toBe(422);
  const result = await api.act("retry", { tasks: ["load"], period });
  expect([named(result.runs), result.refused]).toEqual([[`load eu ${AWKWARD}`], []]);
  expect((await api.drain()).map((ran) => ran.split(" ")[0])).toEqual(["load", "mart", "total"]);
});

test("a gather can go without one member, and is stale once that has run", async () => {
  const { id } = await oneFailure();
  await api.act("waive", { tasks: ["total"], period, input: `mart[tenant=${AWKWARD}]` });
  expect(await api.drain()).toEqual([`total ${period} #1`]);
  await api.post(`/v1/runs/${id}/retry`, {});
  await api.drain();
  expect(await runs("task=total")).toMatchObject([{ status: "succeeded", stale: true }]);
});

test("a backfill, a pause and a mark take one member or all", async () => {
  const range = { from: "2025-12-31", through: "2026-01-02" };
  const { backfills } = await api.act("backfill", { tasks: ["load"], partition: { tenant: "a" }, ...range });
  expect(backfills.map(({ partition, total }) => `${partition.region} ${total}`)).toEqual(["eu 2", "us 2"]);
  expect(await api.drain()).toHaveLength(4);

  await api.act("pause", { tasks: ["mart"], partition: { tenant: "a" } });
  expect((await api.act("mark-success", { tasks: ["load"], period })).done).toBe(4);
  await api.drain();
  expect(named(await runs("status=paused"))).toEqual(["mart a"]);
  await api.act("resume", { tasks: ["mart"], held: "all" });
  expect(await api.drain()).toEqual([`mart ${period} #1`, `total ${period} #1`]);
});

test("a token that is limited to a folder learns no member of what it may not see", async () => {
  await oneFailure();
  const finance = await api.token({ name: "finance", role: "operator", folders: ["finance"] });
  expect(JSON.stringify(await finance.get(`/v1/tasks/total/why?period=${period}`))).not.toMatch(/Acme|mart/);
  expect((await finance.get("/v1/dimensions")).items).toEqual([]);
  expect((await finance.send("POST", "/v1/dimensions/tenant/members", { value: "x" })).status).toBe(404);
});

test("a pause of a region is shown on the task, and holds a tenant who comes later", async () => {
  const us = { tasks: ["load"], partition: { region: "us" } };
  expect((await api.act("pause", us)).touched.tasks.map(({ partition }) => partition?.region)).toEqual(["us", "us"]);
  await member({ value: "c", from: "2026-01-01" });
  await land("c");
  expect(named(await runs("status=paused"))).toEqual(["load us c"]);
  expect((await api.get("/v1/tasks/load")).pausedPartitions).toBe(3);
  await api.act("resume", { tasks: ["load"] });
  await member({ value: "d" });
  expect((await api.get("/v1/tasks/load")).pausedPartitions).toBe(0);
});

test("refusals name the member that does not count, and the nodes that a run has", async () => {
  await member({ value: "c", from: "2026-03-02" });
  const marked = await api.send("POST", "/v1/actions/mark-success", {
    tasks: ["load"],
    period,
    partition: { tenant: "c" },
  });
  expect(marked.body.detail).toContain("tenant=c] has no period 2026-03-01: its members count from 2026-03-02");
  const { id } = await oneFailure();
  expect((await api.send("GET", `/v1/runs/${id}/output?node=typo`)).body.fix).toBe("It has run.");
});
