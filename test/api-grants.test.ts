import { afterAll, beforeAll, expect, test } from "vitest";
import { rightsFor, routes } from "../api/routes.ts";
import { event, plan, task } from "../index.ts";
import { RIGHTS } from "../operations/access/caller.ts";
import { grantRequest } from "../operations/access/shapes.ts";
import { manifestOf, openApi } from "./support/api.ts";

const run = () => null;
const period = "2026-03-02";
const folders = { ledger: "finance/eu", payroll: "finance", hiring: "hr", summary: "hr" };
const everything = { role: "viewer", everywhere: true };
const finance = { role: "operator", project: "firm", folder: "finance" };

function firm({ closing = ["payroll", "summary"], description = "" } = {}) {
  const [booked, hired] = [event("booked", { cycle: "day" }), event("hired", { cycle: "day" })];
  const ledger = task("ledger", { after: [booked], run });
  const hiring = task("hiring", { after: [hired], description, run });
  const tasks = closing.map((name) => task(name, { run }));
  return [hiring, plan("close", { groups: (group) => void group("end", { tasks, after: [ledger] }) })];
}

let api: Awaited<ReturnType<typeof openApi>>;
beforeAll(async () => {
  api = await openApi();
  await api.deploy("firm", firm(), folders);
  await api.deploy("lab", [task("assay", { run })]);
  await api.act("send", { events: ["booked", "hired"].map((name) => ({ event: name, period })) });
  await api.drain();
});
afterAll(() => api.close());

const tasksOf = async (client) => (await client.get("/v1/tasks")).items.map(({ name }) => name).sort();

test.each([null, ...grantRequest.shape.role.options])(
  "every route lets a person with the role %s in just if that has its right",
  async (role) => {
    const person = await api.person(`${role}@example.com`, { grants: role ? [{ role, everywhere: true }] : [] });
    for (const [key, route] of Object.entries(routes)) {
      const [method, path] = key.split(" ");
      // A faulty query is refused after the right is checked, and before anything is done.
      const { status } = await person.send(method, `${path.replace(/\{\w+\}/, "x")}?no-such-field=1`);
      const isAllowed = route.right === null || rightsFor(route).some((each) => RIGHTS[role]?.includes(each));
      expect([key, status]).toEqual([key, isAllowed ? 422 : 403]);
    }
  },
);

test("someone with no grant learns only who they are", async () => {
  const nobody = await api.person("new@example.com", { groups: ["staff"] });
  expect(await nobody.get("/v1/me")).toMatchObject({ kind: "person", groups: ["staff"], permits: [], rights: [] });
  expect((await nobody.send("GET", "/metrics")).body.detail).toBe("new@example.com has no grant.");
});

test.each([
  [{ project: "lab" }, ["assay"]],
  [{ project: "firm", folder: "finance" }, ["ledger", "payroll"]],
  [{ project: "firm", folder: "./finance\\eu/" }, ["ledger"]],
  [{ project: "firm", plan: "close" }, ["payroll", "summary"]],
  [{ project: "firm", task: "hiring" }, ["hiring"]],
])("a grant on %j shows %j and their runs", async (place, names) => {
  const group = JSON.stringify(place);
  await api.post("/v1/grants", { group, role: "viewer", ...place });
  const member = await api.person(`${names.join(".")}@example.com`, { groups: ["other", group] });
  expect(await tasksOf(member)).toEqual(names);
  const { items } = await member.get("/v1/runs");
  expect(items.map((each) => each.task).sort()).toEqual(names.filter((name) => name !== "assay"));
  expect((await member.send("GET", "/metrics")).status).toBe(403);
});

test("grants add up: one person reads everything and operates only finance", async () => {
  await api.post("/v1/grants", { group: "staff", ...everything });
  const ann = await api.person("ann@example.com", { groups: ["staff"], grants: [finance] });
  expect(await tasksOf(ann)).toEqual(["assay", "hiring", "ledger", "payroll", "summary"]);

  const [{ id }] = (await ann.get("/v1/runs?task=hiring")).items;
  const { backfills } = await api.act("backfill", { tasks: ["hiring"], from: "2026-01-01", through: "2026-01-01" });
  for (const [path, body] of [
    ["tasks/hiring/runs", { period }],
    ["tasks/assay/runs", { period }],
    [`runs/${id}/retry`, {}],
    ["actions/pause", { tasks: ["ledger", "hiring"] }],
    ["actions/pause", { filter: { project: "lab" } }],
    ["actions/retry", { filter: { task: ["hiring"] } }],
    ["actions/cancel-backfill", { backfills: [backfills[0].id] }],
    [
      "actions/backfill",
      { tasks: ["ledger"], from: period, through: period, downstream: "all", downstreamTasks: ["summary"] },
    ],
    ["events/hired", { period }],
    ["actions/override-event", { events: ["hired"], description: "x" }],
  ])
    expect([path, (await ann.send("POST", `/v1/${path}`, body)).status]).toEqual([path, 403]);

  const { touched } = await ann.act("pause", { filter: {}, preview: true });
  expect(touched.tasks.map(({ name }) => name)).toEqual(["ledger", "payroll"]);
  await ann.act("retry", { tasks: ["ledger"], period, downstream: "all" });
  const { items } = await api.get(`/v1/runs?period=${period}&cause=retry,rerun`);
  expect(items.map((each) => each.task).sort()).toEqual(["ledger", "payroll"]);
  expect((await ann.send("POST", "/v1/events/booked", { period: "2026-03-03" })).status).toBe(202);
  expect((await api.get("/v1/audit?action=retry")).items).toMatchObject([{ actor: "ann@example.com", task: "ledger" }]);
});

test("the audit log shows all of a project that is granted whole, and only the granted tasks of another", async () => {
  const grants = [
    { role: "viewer", project: "lab" },
    { role: "viewer", project: "firm", task: "hiring" },
  ];
  await api.act("override", { tasks: ["hiring", "summary"], owner: "someone" });
  const { items } = await (await api.person("mixed@example.com", { grants })).get("/v1/audit");
  expect(new Set(items.map(({ project, task }) => `${project} ${task}`))).toEqual(new Set(["firm hiring", "lab null"]));
});

test("reading everything does not widen where someone deploys", async () => {
  const grants = [everything, { ...finance, role: "deployer" }, { role: "deployer", project: "unborn" }];
  const dee = await api.person("dee@example.com", { grants });
  const status = async (...given) =>
    (await dee.send("POST", "/v1/deploys", { manifest: manifestOf(...given), preview: true })).status;
  expect(await status("firm", firm({ description: "changed" }), folders)).toBe(403);
  expect(await status("lab", [])).toBe(403);
  expect(await status("unborn", [task("first", { run })])).toBe(200);
});

test("a grant on a plan follows deploys, and revoking it ends an open stream", async () => {
  const terms = { person: "Pat@Example.com", role: "viewer", project: "firm", plan: "close" };
  const grant = await api.post("/v1/grants", terms);
  expect(await api.post("/v1/grants", terms)).toEqual(grant);
  expect((await api.get("/v1/grants?person=PAT@example.com")).items).toEqual([grant]);
  const pat = await api.person("pat@example.com");
  await api.deploy("firm", firm({ closing: ["payroll", "summary", "archive"] }), folders);
  expect(await tasksOf(pat)).toEqual(["archive", "payroll", "summary"]);

  const stream = await api.app.request("/v1/changes", { headers: { authorization: `Bearer ${pat.secret}` } });
  await api.send("DELETE", `/v1/grants/${grant.id}`);
  expect(await stream.text()).toContain("event: ready");
  expect((await pat.send("GET", "/v1/tasks")).status).toBe(403);
  const { items } = await api.get("/v1/audit");
  const entries = items.filter(({ subject }) => subject === "pat@example.com");
  expect(entries.map(({ action }) => action)).toEqual(["revoke-grant", "sign-in", "create-grant"]);
});

test.each([
  [{ group: "g", project: "firm" }, "one person or to one group"],
  [{ person: " ann", project: "firm" }, "no space at either end"],
  [{}, "in one project, or everywhere"],
  [{ project: "firm", everywhere: true }, "in one project, or everywhere"],
  [{ folder: "finance", everywhere: true }, "needs its project"],
  [{ project: "firm", plan: "close", task: "ledger" }, "not on both"],
  [{ project: "firm", role: "admin" }, "cannot be limited"],
  [{ project: "firm", folder: "/" }, "top folder"],
  [{ project: "frim" }, 'no project "frim"'],
  [{ project: "firm", folder: "fin" }, 'no folder "fin"'],
  [{ project: "firm", task: "ledgr" }, 'Did you mean "ledger"'],
])("a grant of %j is refused", async (terms, detail) => {
  const { body } = await api.send("POST", "/v1/grants", { person: "x", role: "viewer", ...terms });
  expect(body.detail).toContain(detail);
});
