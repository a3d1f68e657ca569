import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { calendar, event, plan, schedule, task } from "../index.ts";
import { appendDirtyRows, appendLogs, saveStatistics } from "../store/node-data.ts";
import { ADMIN, openApi } from "./support/api.ts";
import { startEmbeddedDatabase } from "./support/servers.ts";

const run = () => null;
const period = "2026-03-02";
const names = ({ items }) => items.map(({ name }) => name);

function warehouse(at = "02:00", first = "ods-orders") {
  const workdays = calendar("workdays", { weekdays: ["mon", "tue", "wed", "thu", "fri"] });
  const rates = event("rates", { cycle: "day" });
  const orders = task(first, {
    owner: "admin",
    tags: ["ods"],
    ...(first !== "ods-orders" && { renamedFrom: "ods-orders" }),
    run,
  });
  const users = task("ods-users", { owner: "Doe, Jane", description: "=1+1;@x", run });
  const sales = task("dw-sales", { priority: "high", run });
  return [
    plan("warehouse", {
      groups(group) {
        const on = schedule("nightly", { every: "day", at, calendar: workdays });
        group("DW", { tasks: [sales], after: [group("ODS", { tasks: [orders, users], on }), rates] });
      },
    }),
    task("month-end", {
      on: schedule("monthly", { every: "month", on: 1, at: "06:00" }),
      after: [sales.over("month", -1)],
      run,
    }),
  ];
}

describe.each(["PostgreSQL", "PGlite"])("on %s", (engine) => {
  let api: Awaited<ReturnType<typeof openApi>>;
  let embedded: Awaited<ReturnType<typeof startEmbeddedDatabase>> | undefined;
  const folders = { "ods-orders": "ods/shop", "ods-users": "ods" };
  const runOf = async (name, key) => (await api.get(`/v1/runs?task=${name}&period=${key}`)).items[0];

  beforeAll(async () => {
    if (engine === "PGlite") embedded = await startEmbeddedDatabase();
    api = await openApi(embedded && { databaseUrl: embedded.url, poolSize: 1 });
    await api.deploy("shop", warehouse(), folders);
    // The 2nd goes all the way. On the 3rd ods-users fails, and the rates never come.
    await api.post("/v1/events/rates", { period, payload: { eur: 1 } });
    await api.act("run", { filter: { folder: ["ods"] }, period, downstream: "waiting" });
    await api.drain();
    const { runs } = await api.act("run", {
      tasks: ["ods-orders", "ods-users"],
      period: "20260303",
      downstream: "waiting",
    });
    await api.end(runs[0].id);
    await api.end(runs[1].id, "failed");
  });
  afterAll(async () => {
    await api.close();
    await embedded?.stop();
  });

  test.each([
    ["", ["dw-sales", "month-end", "ods-orders", "ods-users"]],
    ["mine=true", ["ods-orders"]],
    ["owner=Doe,%20Jane", ["ods-users"]],
    ["folder=ods/", ["ods-orders", "ods-users"]],
    ["folder=od", []],
    ["frequency=month,year", ["month-end"]],
    ["frequency=day&plan=warehouse&priority=high&kind=function&mode=normal", ["dw-sales"]],
    ["tag=ods&tag=other", ["ods-orders"]],
    ["updatedTo=2020-01-01T00:00:00Z", []],
    ["q=ODS_ORD", ["ods-orders"]],
    ["q=dwsls", ["dw-sales"]],
    ["q=odsordres", ["ods-orders"]],
    ["sort=priority&order=desc", ["ods-users", "ods-orders", "month-end", "dw-sales"]],
  ])("tasks?%s", async (query, wanted) => {
    expect(names(await api.get(`/v1/tasks?${query}`))).toEqual(wanted);
  });

  test.each([
    "tasks?sort=owner&order=desc",
    "runs?order=desc",
    "runs?order=asc",
    "runs?task=ods-users",
    "audit?actor=admin",
    "schedules?firings=1",
  ])("%s gives the same items page by page", async (list) => {
    const items = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await api.get(`/v1/${list}&limit=1&cursor=${cursor}`);
      items.push(...page.items);
      cursor = page.next;
    }
    expect(items.length).toBeGreaterThan(1);
    expect(items).toEqual((await api.get(`/v1/${list}`)).items);
  });

  test.each([
    ["status=failed,terminated", 1],
    ["period=20260302", 3],
    ["from=2026-03-03&through=2026-03-03", 2],
    ["cause=inputs&plan=warehouse&newest=true", 1],
    ["createdTo=2020-01-01T00:00:00Z", 0],
  ])("runs?%s", async (query, count) => {
    expect((await api.get(`/v1/runs?${query}`)).items).toHaveLength(count);
  });

  test("a batch search says which names were not found, and its export is inert and can be uploaded again", async () => {
    const { names: typed } = await api.post("/v1/task-names", "ods-users, nope\nshop/dw-sales");
    const found = await api.post("/v1/task-search", { names: typed });
    expect([names(found), found.notFound]).toEqual([["dw-sales", "ods-users"], ["nope"]]);
    const exported = await api.post("/v1/task-search.csv", { names: typed });
    expect(exported).toContain(`ods-users,shop,ods,"'=1+1;@x","Doe, Jane",normal`);
    expect(exported).toContain("2026-03-03,failed");
    expect(await api.post("/v1/task-names", exported)).toEqual({ names: ["dw-sales", "ods-users"], notFound: [] });
    expect((await api.get("/v1/runs.csv?task=dw-sales")).trim().split("\r\n")).toHaveLength(2);
    expect((await api.get("/v1/task-facets")).folders).toContainEqual({
      project: "shop",
      folder: "ods/shop",
      count: 1,
    });
  });

  test("why, the plan and the dashboard agree on what holds a period back", async () => {
    const { reason, rootCauses } = await api.get("/v1/tasks/dw-sales/why?period=2026-03-03");
    expect(rootCauses.map(({ fix }) => fix)).toEqual([
      "tidegate retry ods-users --period 2026-03-03",
      "tidegate event send rates --period 2026-03-03",
    ]);
    const { groups } = await api.get("/v1/plans/warehouse?period=2026-03-03");
    expect(groups.map(({ waitingFor }) => waitingFor)).toEqual([null, reason.summary]);
    expect(await api.get("/v1/dashboard")).toMatchObject({
      runs: { succeeded: 4, failed: 1, running: 0 },
      failed: [{ task: "ods-users" }],
      unfired: [{ task: "dw-sales", waitingFor: reason.summary }],
    });
    expect((await api.get("/v1/tasks/ods-users/why?period=2026-03-01")).reason.summary).toContain("workdays");
  });

  test("the graph goes as far as asked, with each vertex's state", async () => {
    const { vertices, edges } = await api.get("/v1/tasks/ods-users/graph?period=2026-03-03");
    expect(vertices).toMatchObject([
      { name: "ods-users", status: "failed" },
      { name: "dw-sales", level: 1, status: null, moreUp: true, moreDown: true },
    ]);
    expect(edges).toEqual([{ from: "task:shop/ods-users", to: "task:shop/dw-sales", on: "succeeded" }]);
    const whole = await api.get(`/v1/tasks/month-end/graph?up=2&down=0`);
    expect(whole.vertices.map(({ level }) => level)).toEqual([0, -1, -2, -2, -2]);
  });

  test("the grid has the expected periods, with or without runs", async () => {
    const first = await api.get("/v1/tasks/ods-users/periods?through=2026-03-04&limit=2");
    const second = await api.get(`/v1/tasks/ods-users/periods?limit=2&cursor=${first.next}`);
    expect([...first.items, ...second.items].map((cell) => `${cell.period} ${cell.run?.status}`)).toEqual([
      "2026-03-04 undefined",
      "2026-03-03 failed",
      "2026-03-02 succeeded",
      "2026-02-27 undefined",
    ]);
  });

  test("a run names what released it and what it released, and an occurrence who consumed it", async () => {
    const [orders, sales] = [await runOf("ods-orders", period), await runOf("dw-sales", period)];
    const { releasedBy } = await api.get(`/v1/runs/${sales.id}`);
    expect([releasedBy.runs.length, releasedBy.occurrences]).toMatchObject([2, [{ event: "rates", state: "live" }]]);
    expect((await api.get(`/v1/runs/${orders.id}`)).released).toEqual([sales]);
    expect((await api.get(`/v1/events/rates/occurrences?period=20260302`)).items).toMatchObject([
      { payload: { eur: 1 }, consumers: [sales] },
    ]);
    expect((await api.get("/v1/events")).items).toMatchObject([{ consumers: [{ name: "dw-sales" }] }]);
  });

  test("schedules list their firings in a range", async () => {
    const { items } = await api.get("/v1/schedules?name=nightly&from=2026-03-06T00:00:00Z&to=2026-03-10T00:00:00Z");
    expect(items[0].firings.map((firing) => firing.period)).toEqual(["2026-03-06", "2026-03-09"]);
    expect(names(await api.get("/v1/calendars"))).toEqual(["workdays"]);
  });

  test("changes are streamed, and a run's log can be followed to its end", async () => {
    const stream = await api.app.request("/v1/changes", { headers: { authorization: `Bearer ${ADMIN}` } });
    const { id: runId } = await api.post("/v1/tasks/month-end/runs", { period });
    let heard = "";
    for await (const chunk of stream.body) {
      heard += Buffer.from(chunk);
      if (heard.includes(runId)) break;
    }
    expect(heard).toMatch(/event: ready.*event: runs/s);

    const { sql } = api.services.store;
    const [{ name: node }] = (await api.get(`/v1/runs/${runId}`)).nodes;
    const line = (level, message) => ({ runId, node, attempt: 1, at: Date.now(), level, message });
    await appendLogs(sql, runId, [line("debug", "quiet"), line("info", "one")]);
    await expect(api.get(`/v1/runs/${runId}/logs?node=nod`)).rejects.toThrow(/has no node.*nod.*It has run/);
    const first = await api.get(`/v1/runs/${runId}/logs?level=info`);
    const following = api.get(`/v1/runs/${runId}/logs?wait=30&cursor=${first.tail}`);
    await appendLogs(sql, runId, [line("warn", "two")]);
    expect([first, await following]).toMatchObject(
      ["one", "two"].map((message) => ({ items: [{ message }], ended: false })),
    );

    const statistics = { read: 2, written: 1, dirty: { bad: 1 }, bytes: 9, rowsPerSecond: 2 };
    await saveStatistics(sql, { runId, node }, 1, statistics);
    await appendDirtyRows(sql, [{ runId, node, attempt: 1, line: 2, reason: "bad", row: ["x"] }]);
    await api.end(runId);
    expect((await api.get(`/v1/runs/${runId}`)).nodes).toMatchObject([{ statistics }]);
    expect((await api.get(`/v1/runs/${runId}/dirty-rows`)).items).toEqual([
      { node, line: 2, reason: "bad", row: ["x"] },
    ]);
    expect((await api.get(`/v1/runs/${runId}/logs?wait=30&cursor=${(await following).tail}`)).ended).toBe(true);
  });

  test("versions follow a task through a rename, and any two can be compared", async () => {
    await api.deploy("shop", warehouse("03:00"), folders);
    await api.deploy("shop", warehouse("03:00", "orders"), folders);
    const { items } = await api.get("/v1/tasks/orders/versions");
    expect(items.map(({ deploy, name }) => `${deploy} ${name}`)).toEqual(["3 orders", "2 ods-orders", "1 ods-orders"]);
    const { parts } = await api.get("/v1/tasks/orders/diff?from=1&to=2");
    expect(parts).toMatchObject([
      { name: "triggers", patch: expect.stringMatching(/-when: .*02:00.*\+when: .*03:00/s) },
    ]);
    expect((await api.get("/v1/tasks/orders/diff")).parts[0].patch).toContain("+name: orders");
  });
});

test("the dashboard lists a period that has passed its deadline with no run", async () => {
  const api = await openApi({ clock: () => Date.now() - 600_000 });
  const on = schedule("often", { every: "minute" });
  await api.deploy("shop", [task("pulse", { on, deadline: { after: "1m" }, run })]);
  const { late } = await api.get("/v1/dashboard").finally(api.close);
  expect(late.length).toBeGreaterThanOrEqual(8);
  expect(late[0]).toMatchObject({ task: "pulse", missed: true, run: null });
});
