// The runner role, reasons, `mine`, and approvals that name their approvers.
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { routes } from "../api/routes.ts";
import { dimension, event, task } from "../index.ts";
import { openApi } from "./support/api.ts";
import { workerFor } from "./support/waits.ts";

const run = () => null;
const day = (number) => `2026-03-${String(number).padStart(2, "0")}`;
const landed = event("landed", { cycle: "day" });
const source = task("source", { owner: "group:finance", after: [landed], run });
const params = z.object({ region: z.string().default("eu") });
const extract = task("extract", { owner: "Ann@example.com", after: [source], params, run: () => "in the code" });
const report = task("report", { owner: "finance", after: [extract], run });
const region = dimension("region", { values: ["eu", "us"] });
const regional = task("regional", { owner: "group:sales", per: [region], run });
const pay = task("pay", {
  nodes(node) {
    const sign = node.approval("sign", { approvers: ["group:finance"] });
    node("send", { after: { sign }, run: () => Promise.reject(new Error("no bank")) });
  },
});

let api: Awaited<ReturnType<typeof openApi>>;
let work: Awaited<ReturnType<typeof workerFor>>;
let ann: Awaited<ReturnType<typeof api.person>>;
let rae: typeof ann;
beforeAll(async () => {
  api = await openApi();
  work = await workerFor(api, [report, regional, pay]);
  ann = await api.person("ann@example.com", { groups: ["finance"], grants: [{ role: "operator", project: "shop" }] });
  rae = await api.person("rae@example.com", { grants: [{ role: "runner", project: "shop", task: "extract" }] });
});
afterAll(() => api.close());

const why = async (name, period, more = "") => (await api.get(`/v1/tasks/${name}/why?period=${period}${more}`)).reason;
const refusal = async (who, action, body) => {
  const { status, body: problem } = await who.send("POST", `/v1/actions/${action}`, body);
  return `${status} ${problem.detail}`;
};

test("a runner starts its task and sees that task's runs, but no code, no other task and no event", async () => {
  await api.act("send", { events: [{ event: "landed", period: day(1) }] });
  await api.drain();
  const { id, touched } = await rae.post("/v1/tasks/extract/runs", { period: day(1), params: { region: "us" } });
  expect(touched.runs.map((each) => each.task)).toEqual(["extract"]);
  await api.drain();
  expect(await rae.get(`/v1/runs/${id}`)).toMatchObject({
    ...{ status: "succeeded", by: "rae@example.com", params: { region: "us" } },
    releasedBy: { runs: [] },
  });
  expect((await rae.get("/v1/runs")).items.map((each) => each.task)).toEqual(["extract", "extract"]);
  expect((await rae.get("/v1/tasks")).items.map(({ name }) => name)).toEqual(["extract"]);
  const detail = await rae.get("/v1/tasks/extract");
  expect(detail).toMatchObject({ runner: "only", params: { properties: { region: {} } } });
  expect(JSON.stringify([detail, await rae.get(`/v1/tasks/extract/why?period=${day(2)}`)])).not.toMatch(
    /in the code|\bsource\b|landed/,
  );

  const [other] = (await api.get("/v1/runs?task=source")).items;
  expect((await rae.send("GET", `/v1/runs/${other.id}/logs`)).status).toBe(404);
  expect(await refusal(rae, "run", { tasks: ["source"], period: day(1) })).toMatch(/^404/);
  const everywhere = await api.token({ name: "button", role: "runner" });
  expect((await api.get(`/v1/runs/${other.id}`)).releasedBy.occurrences).toHaveLength(1);
  expect((await everywhere.get(`/v1/runs/${other.id}`)).releasedBy.occurrences).toEqual([]);
});

test("the only routes by which a runner changes anything are those that run a task", () => {
  const open = Object.entries(routes).filter(([, route]) => route.forRunners && route.right !== "read");
  expect(open.map(([key]) => key)).toEqual(["POST /v1/tasks/{name}/runs", "POST /v1/actions/run"]);
});

test("a runner wakes nothing, releases nothing, and goes past no pause", async () => {
  const extracting = { tasks: ["extract"], period: day(3) };
  expect(await refusal(rae, "run", { ...extracting, downstream: "waiting" })).toMatch(/^403 .*may not wake/);
  expect(await refusal(rae, "run", { ...extracting, checkInputs: true })).toMatch(/^403 .*wait for its inputs/);
  await api.act("run", { ...extracting, checkInputs: true });
  expect(await refusal(rae, "run", extracting)).toMatch(/^403 .*has a waiting run/);
  expect((await rae.act("run", { ...extracting, aside: true })).done).toBe(1);
  await api.act("pause-run", { tasks: ["extract"], period: day(4) });
  expect(await refusal(rae, "run", { ...extracting, period: day(4) })).toMatch(/^403 .*is paused/);
  await api.drain();
});

test("running one task adds nothing to operating another", async () => {
  const grants = [
    { role: "operator", project: "shop", task: "source" },
    { role: "runner", project: "shop", task: "extract" },
  ];
  const both = await api.person("both@example.com", { grants });
  const { touched } = await both.act("run", { tasks: ["source"], period: day(1), downstream: "all", preview: true });
  expect(touched.runs.filter(({ was }) => was === null).map((each) => each.task)).toEqual(["source"]);
  expect(await refusal(both, "pause", { tasks: ["extract"] })).toMatch(/^40[34]/);
});

test("`why` gives the reason of a pause with its author, only while that pause holds", async () => {
  const pausing = { tasks: ["source"] };
  const { fingerprint } = await ann.act("pause", { ...pausing, preview: true });
  await ann.act("pause", { ...pausing, reason: "The vendor is down", confirm: fingerprint });
  await api.act("override", { ...pausing, priority: "high", reason: "Month end" });
  await api.act("send", { events: [{ event: "landed", period: day(5) }] });
  await api.judge();
  const { rootCauses } = await api.get(`/v1/tasks/report/why?period=${day(5)}`);
  expect(rootCauses[0].summary).toMatch(/^source .* The task was paused by ann@example.com: The vendor is down\.$/);
  expect((await api.get("/v1/audit?task=source&limit=2")).items).toMatchObject([
    { action: "override", details: { priority: "high", reason: "Month end" } },
    { action: "pause", actor: "ann@example.com", details: { reason: "The vendor is down" } },
  ]);
  expect(await refusal(api, "override", { ...pausing, reason: "Only a reason" })).toContain("nothing to change");

  await api.act("resume", { ...pausing, held: "all" });
  await api.act("pause", pausing);
  expect((await why("source", day(6))).summary).not.toContain("vendor");
  await api.act("resume", pausing);
  await api.drain();
});

test.each([
  ["run", { period: day(10) }, "Run"],
  ["mark-success", { period: day(11) }, "Marked"],
  ["pause-run", { period: day(12) }, "Paused"],
  ["waive", { period: day(13), input: "landed" }, "An input was waived"],
  ["retry", { period: day(11) }, "Retried"],
  ["backfill", { from: day(14), through: day(14) }, "Backfilled"],
])("`why` gives the reason of %s", async (action, body, deed) => {
  await ann.act(action, { tasks: ["source"], ...body, reason: `For ${action}` });
  expect((await why("source", body.period ?? body.from)).summary).toContain(
    `. ${deed} by ann@example.com: For ${action}.`,
  );
  await api.drain();
});

test("`why` gives the reasons of a revoked event and of a paused partition", async () => {
  await api.act("pause-run", { tasks: ["source"], period: day(20) });
  const { occurrences } = await api.act("send", { events: [{ event: "landed", period: day(20) }] });
  await ann.act("revoke", { occurrences: [occurrences[0].id], reason: "Wrong day" });
  expect((await why("source", day(20))).because[0].summary).toContain("Revoked by ann@example.com: Wrong day.");

  await ann.act("pause", { tasks: ["regional"], partition: { region: "us" }, reason: "Audit" });
  const summary = async (member) => (await why("regional", day(20), `&partition=region=${member}`)).summary;
  expect(await summary("us")).toContain("paused by ann@example.com: Audit.");
  expect(await summary("eu")).not.toContain("Audit");
});

test("changes of access keep their reasons in the audit log", async () => {
  const { id } = await api.post("/v1/grants", { group: "temps", role: "viewer", project: "shop", reason: "Audit" });
  await api.send("DELETE", `/v1/grants/${id}?reason=Audit+over`);
  await api.post("/v1/tokens", { name: "ci", role: "deployer", reason: "New pipeline" });
  await api.send("DELETE", "/v1/tokens/ci?reason=Leaked");
  const { items } = await api.get("/v1/audit?limit=4");
  expect(items.map(({ details }) => details.reason)).toEqual(["Leaked", "New pipeline", "Audit over", "Audit"]);
});

test("`mine` follows the person and their groups", async () => {
  const names = async (who) => (await who.get("/v1/tasks?mine=true")).items.map(({ name }) => name);
  expect(await names(ann)).toEqual(["extract", "report", "source"]);
  expect(await names(await api.token({ name: "finance", owner: "group:sales", role: "viewer" }))).toEqual(["regional"]);
});

test("only an approver gets a period past an approval that has not been given", async () => {
  const paying = { tasks: ["pay"], period: day(1) };
  const passing = /^403 .*would pass its approval "sign"/;
  expect(await refusal(api, "mark-success", paying)).toMatch(passing);
  expect(await refusal(api, "mark-success", { tasks: ["pay"], from: day(1), through: day(2) })).toMatch(passing);
  expect(await refusal(api, "override", { tasks: ["pay"], mode: "dry-run" })).toMatch(passing);
  expect((await ann.act("mark-success", { ...paying, period: day(2) })).done).toBe(1);

  const decided = async (action) => {
    const { id } = await api.post("/v1/tasks/pay/runs", { period: day(1) });
    await work(id, "sign");
    await ann.act(action, { runs: [id], reason: "Checked" });
    await work(id, "sign");
    return id;
  };
  const rejected = await decided("reject");
  expect((await why("pay", day(1))).summary).toContain("ann@example.com rejected it: Checked");
  expect(await refusal(api, "mark-success", { runs: [rejected] })).toMatch(passing);
  await work(await decided("approve"), "send");
  expect((await why("pay", day(1))).summary).toMatch(/failed.*Approved by ann@example.com: Checked\.$/);
  expect((await api.act("mark-success", paying)).done).toBe(1);
});
