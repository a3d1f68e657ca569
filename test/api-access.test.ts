import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { event, externalEvent, externalTask, plan, schedule, task } from "../index.ts";
import { RIGHTS } from "../operations/access/caller.ts";
import { manifestOf, openApi } from "./support/api.ts";

const run = () => null;
const period = "2026-03-02";
const folders = { "secret-source": "hr", "secret-sink": "hr", orders: "sales/eu", totals: "sales" };

function shop(descriptions = {}) {
  const declare = (name, options = {}) => task(name, { ...options, description: descriptions[name] ?? "", run });
  const [landed, secretEvent] = [event("landed", { cycle: "day" }), event("secret-event", { cycle: "day" })];
  const source = declare("secret-source", { after: [secretEvent] });
  const orders = declare("orders", { after: [source, landed] });
  const tasks = [declare("totals"), declare("secret-sink")];
  return [plan("mixed", { groups: (group) => void group("end", { tasks, after: [orders] }) })];
}

let api: Awaited<ReturnType<typeof openApi>>;
beforeAll(async () => {
  api = await openApi();
  await api.deploy("shop", shop(), folders);
  await api.deploy("secret-project", [task("totals", { after: [externalTask("shop", "orders")], run })]);
  await api.act("send", { events: ["landed", "secret-event"].map((name) => ({ event: name, period })) });
  await api.drain();
});
afterAll(() => api.close());

async function operations() {
  const { paths } = await api.as(null).get("/openapi.json");
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { "x-right": right }]) => ({ method: method.toUpperCase(), path, right })),
  );
}

test("every route of the OpenAPI document refuses no token, and each role that lacks its right", async () => {
  const roles = ["viewer", "operator", "deployer", "sender"];
  const clients = await Promise.all(
    roles.map((role) => api.token({ name: role, role, ...(role === "sender" && { events: ["landed"] }) })),
  );
  const all = await operations();
  expect(all.filter(({ path }) => !path.startsWith("/v1/")).map(({ path }) => path)).toEqual([
    "/healthz",
    "/readyz",
    "/openapi.json",
  ]);
  expect(all.filter(({ right }) => right === null).map(({ path }) => path)).toEqual(["/v1/me"]);
  expect(all.filter(({ method, right }) => method !== "GET" && right === "read").map(({ path }) => path)).toEqual([
    "/v1/task-search",
    "/v1/task-search.csv",
    "/v1/task-names",
  ]);
  for (const { method, path, right } of all.filter((each) => each.path.startsWith("/v1/"))) {
    const status = async (client) => (await client.send(method, path.replace(/\{\w+\}/, "x"))).status;
    expect([path, await status(api.as(null)), await status(api.as("wrong"))]).toEqual([path, 401, 401]);
    const lacking = clients.filter((_, index) => right && !RIGHTS[roles[index]].includes(right));
    expect(lacking.length > 0 || right === null).toBe(true);
    for (const client of lacking) expect([path, await status(client)]).toEqual([path, 403]);
  }
});

test("tokens are stored hashed, and stop working when revoked or expired", async () => {
  const { secret } = await api.post("/v1/tokens", { name: "ann", role: "viewer" });
  expect(JSON.stringify(await api.services.store.sql`select * from tidegate.tokens, tidegate.audit`)).not.toContain(
    secret,
  );
  expect(await api.as(secret).get("/v1/me")).toMatchObject({ name: "ann", rights: ["read"] });
  expect((await api.send("POST", "/v1/tokens", { name: "ann", role: "viewer" })).status).toBe(409);
  expect((await api.send("POST", "/v1/tokens", { name: "x", role: "admin", projects: ["shop"] })).status).toBe(422);
  const listening = await api.app.request("/v1/changes", { headers: { authorization: `Bearer ${secret}` } });
  await api.send("DELETE", "/v1/tokens/ann");
  expect(await listening.text()).toContain("event: ready");
  expect((await api.as(secret).send("GET", "/v1/me")).body.detail).toContain("was revoked");
  const brief = await api.token({ name: "ann", role: "viewer", expiresIn: "1ms" });
  await expect.poll(async () => (await brief.send("GET", "/v1/me")).body.detail).toContain("expired");
  expect(JSON.stringify(await (await api.token({ name: "bob", role: "viewer" })).get("/v1/audit"))).not.toContain(
    "token",
  );
});

test("a sender sends only its events", async () => {
  const sender = await api.token({ name: "feed", role: "sender", events: ["landed"] });
  expect((await sender.send("POST", "/v1/events/landed", { period })).status).toBe(202);
  expect((await sender.send("POST", "/v1/events/secret-event", { period })).status).toBe(403);
  expect((await sender.send("POST", "/v1/actions/send", { events: [{ event: "secret-event", period }] })).status).toBe(
    403,
  );
});

test("a name that two projects use needs its project, and a deploy cannot break another project", async () => {
  expect((await api.send("GET", "/v1/tasks/totals")).body).toMatchObject({ status: 409, field: "project" });
  expect((await api.get("/v1/tasks/totals?project=shop")).project).toBe("shop");
  expect((await api.get("/v1/tasks/secret-project%2Ftotals")).lastRun.status).toBe("succeeded");
  const { body } = await api.send("POST", "/v1/deploys", { manifest: manifestOf("shop", [task("totals", { run })]) });
  expect([body.status, body.detail]).toEqual([409, expect.stringContaining("secret-project/totals")]);
});

test("an action by filter keeps to one project, and why's fixes name theirs", async () => {
  const pause = (filter) => api.send("POST", "/v1/actions/pause", { filter, preview: true });
  expect((await pause({ q: "totals" })).body).toMatchObject({ status: 409, field: "project" });
  expect((await pause({ q: "totals", project: "shop" })).body.touched.tasks).toMatchObject([{ project: "shop" }]);
  const { reason } = await api.get("/v1/tasks/orders/why?period=2026-03-03");
  expect(reason.fix).toBe("tidegate run shop/orders --period 2026-03-03");
});

describe("a token that is limited to a folder", () => {
  let sales: Awaited<ReturnType<typeof api.token>>;
  beforeAll(async () => {
    sales = await api.token({ name: "sales", role: "operator", projects: ["shop"], folders: ["sales"] });
    await api.act("backfill", {
      tasks: ["secret-source"],
      from: "2026-03-05",
      through: "2026-03-05",
      downstream: "all",
    });
    await api.post("/v1/events/landed", { period: "2026-03-06" });
    await api.judge();
  });

  test("learns nothing of other tasks from any route that reads", async () => {
    const [{ id }] = (await sales.get(`/v1/runs?task=orders&period=${period}`)).items;
    const subjects = { tasks: "orders", runs: id, events: "landed", plans: "mixed" };
    const urls = (await operations())
      .filter(
        ({ method, path, right }) =>
          method === "GET" && right === "read" && !/changes|output|grid|members|backfills\//.test(path),
      )
      .map(({ path }) => path.replace(/(\w+)\/\{\w+\}/, (_, kind) => `${kind}/${subjects[kind]}`));
    const more = [
      "tasks/totals/why?period=2026-03-05",
      "tasks/orders/graph?up=9&down=9",
      "plans/mixed?period=2026-03-05",
    ];
    for (const url of [...urls, ...more.map((path) => `/v1/${path}`)])
      expect(`${url} ${JSON.stringify(await sales.get(url))}`).not.toContain("secret");
    expect((await sales.get("/v1/plans/mixed")).groups).toMatchObject([{ tasks: [{ name: "totals" }], hidden: 1 }]);
    expect((await sales.get("/v1/tasks/orders/why?period=2026-03-05")).rootCauses[0].code).toBe("hidden");
  });

  test("finds other tasks, their runs and their backfills missing", async () => {
    const [{ id }] = (await api.get("/v1/runs?task=secret-source")).items;
    const [backfill] = (await api.get("/v1/backfills")).items;
    const requests = [
      ...[
        "tasks/secret-source",
        "events/secret-event",
        `runs/${id}`,
        `runs/${id}/logs`,
        `backfills/${backfill.id}`,
      ].map((path) => ["GET", path]),
      ["GET", "tasks?project=secret-project"],
      ["POST", `runs/${id}/terminate`],
      ["POST", "actions/pause", { tasks: ["orders", "secret-sink"] }],
      ["POST", "actions/cancel-backfill", { backfills: [backfill.id] }],
    ];
    for (const [method, path, body] of requests)
      expect([path, (await sales.send(method, `/v1/${path}`, body)).status]).toEqual([path, 404]);
    expect((await sales.send("GET", "/v1/tasks/secret-sourc")).body.detail).not.toContain("Did you mean");
  });

  test("acts only on its own tasks, in batches and downstream", async () => {
    const { touched } = await sales.act("pause", { filter: {}, preview: true });
    expect(touched.tasks.map(({ name }) => name)).toEqual(["orders", "totals"]);
    await sales.act("retry", { tasks: ["orders"], period, downstream: "all" });
    const { items } = await api.get(`/v1/runs?period=${period}&cause=retry,rerun`);
    expect(items.map((each) => `${each.project}/${each.task}`).sort()).toEqual(["shop/orders", "shop/totals"]);
  });

  test("hears only of its own runs", async () => {
    const { secret } = await api.post("/v1/tokens", { name: "ear", role: "viewer", folders: ["sales"] });
    const stream = await api.app.request("/v1/changes", { headers: { authorization: `Bearer ${secret}` } });
    await api.act("run", { tasks: ["secret-sink", "orders"], period: "2026-04-01" });
    let heard = "";
    for await (const chunk of stream.body) {
      heard += Buffer.from(chunk);
      if (heard.includes("2026-04-01")) break;
    }
    expect(heard).not.toContain("secret");
  });

  test("deploys changes to its own tasks only", async () => {
    const deployer = await api.token({ name: "ci", role: "deployer", projects: ["shop"], folders: ["sales"] });
    const status = async (project, descriptions) =>
      (await deployer.send("POST", "/v1/deploys", { manifest: manifestOf(project, shop(descriptions), folders) }))
        .status;
    expect(await status("shop", { "secret-sink": "changed" })).toBe(403);
    expect(await status("other", {})).toBe(403);
    expect(await status("shop", { orders: "changed" })).toBe(200);
  });
});

describe("a limited deployer's answers", () => {
  const nightly = schedule("nightly", { every: "day", at: "02:00" });
  const own = (options = {}) => task("own", { ...options, run });
  let deployer: Awaited<ReturnType<typeof api.token>>;
  const preview = (client, project, declarations, placed = { own: "sales", weekly: "sales" }) =>
    client.send("POST", "/v1/deploys", { manifest: manifestOf(project, declarations, placed), preview: true });

  beforeAll(async () => {
    await api.deploy("secret-supplier", [task("secret-feed", { on: nightly, run })]);
    await api.deploy("depot", [own({ after: [externalTask("secret-supplier", "secret-feed")] })], { own: "sales" });
    await api.deploy("secret-customer", [task("secret-reader", { after: [externalTask("depot", "own")], run })]);
    const limits = { projects: ["shop", "depot"], folders: ["sales"] };
    deployer = await api.token({ name: "limited-ci", role: "deployer", ...limits });
  });

  test.each([
    ["a task that it would remove", "shop", [own()], 403, null],
    ["a trigger that it would break", "depot", [], 409, "secret-customer/secret-reader waits for task depot/own"],
    [
      "a loop's other tasks",
      "depot",
      [own({ after: [externalTask("secret-customer", "secret-reader")] })],
      422,
      "secret-customer/secret-reader waits for depot/own",
    ],
  ])("do not name %s", async (_, project, declarations, status, toAdmin) => {
    const answer = await preview(deployer, project, declarations);
    expect([answer.status, answer.body.detail]).toEqual([status, expect.stringContaining("(hidden)")]);
    expect(JSON.stringify(answer.body)).not.toContain("secret");
    if (toAdmin) expect((await preview(api, project, declarations)).body.detail).toContain(toAdmin);
  });

  test("refuse a change to an event that only another project's task waits for", async () => {
    const arrived = (options = {}) => event("arrived", { cycle: "day", ...options });
    const dock = (declarations) => manifestOf("dock", declarations, { own: "sales" });
    await api.deploy("dock", [own(), arrived()], { own: "sales" });
    await api.deploy("secret-buyer", [task("secret-waiter", { after: [externalEvent("dock", "arrived")], run })]);
    const limited = await api.token({ name: "dock-ci", role: "deployer", projects: ["dock"], folders: ["sales"] });
    const deploy = (declarations) => limited.send("POST", "/v1/deploys", { manifest: dock(declarations) });
    const refused = await deploy([own(), arrived({ validFor: "1h" })]);
    expect([refused.status, refused.body.detail]).toEqual([403, expect.stringContaining('task "(hidden)"')]);
    expect((await deploy([own({ on: nightly }), arrived()])).status).toBe(200);
  });

  test("name another's task that its own manifest changes", async () => {
    const answer = await preview(deployer, "shop", shop({ "secret-sink": "changed" }), folders);
    expect(answer.body.detail).toContain('task "secret-sink"');
  });

  test("do not name an input that its task no longer waits for", async () => {
    expect(JSON.stringify((await preview(api, "depot", [own({ on: nightly })])).body)).toContain("secret-feed");
    const answer = await preview(deployer, "depot", [own({ on: nightly })]);
    expect(answer.status).toBe(200);
    expect(JSON.stringify(answer.body)).not.toContain("secret");
  });

  test("tell of unsettled periods of its own tasks only", async () => {
    const mine = own({ on: nightly });
    const inputs = [mine, externalTask("secret-supplier", "secret-feed")].map((input) => input.over("day", -6, 0));
    const unsettled = async (client) =>
      (await preview(client, "depot", [task("weekly", { after: inputs, run })])).body.unsettled.map(({ task }) => task);
    expect(await unsettled(api)).toContain("secret-supplier/secret-feed");
    expect(await unsettled(deployer)).toEqual((await unsettled(api)).filter((name) => name === "own"));
  });
});

test("periods can be chosen by a filter of tasks, which keeps to one project", async () => {
  const mark = (options) => api.send("POST", "/v1/actions/mark-success", { ...options, preview: true });
  const taskFilter = { project: "shop", folder: ["sales"] };
  const marked = async (options) => (await mark(options)).body.runs.map(({ task, period }) => `${task} ${period}`);
  expect(await marked({ taskFilter, period: "2025-01-01" })).toEqual(["orders 2025-01-01", "totals 2025-01-01"]);
  expect(
    await marked({ taskFilter, tasks: ["orders", "secret-sink"], from: "2025-01-01", through: "2025-01-02" }),
  ).toEqual(["orders 2025-01-01", "orders 2025-01-02"]);
  expect((await mark({ taskFilter: { folder: ["sales"] }, period: "2025-01-01" })).status).toBe(409);
  expect((await mark({ taskFilter })).status).toBe(422);
});
