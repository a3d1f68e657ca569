import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { routes } from "../api/routes.ts";
import { startApi } from "../api/server.ts";
import { event, task } from "../index.ts";
import { ADMIN, manifestOf, openApi } from "./support/api.ts";
import { createDatabase, startPostgres } from "./support/servers.ts";

const run = () => null;
const rates = event("rates", { cycle: "day", payload: z.object({ uri: z.string() }) });
const uploads = event("uploads", {});
const declarations = [
  task("convert", { after: [rates], run }),
  task("ingest", { after: [uploads], run }),
  task("export", { params: z.object({ limit: z.number().default(10) }), run }),
];
const good = { period: "2026-03-02", payload: { uri: "a" } };
const authorization = `Bearer ${ADMIN}`;

let api: Awaited<ReturnType<typeof openApi>>;
beforeAll(async () => {
  api = await openApi();
  expect((await api.send("GET", "/readyz")).status).toBe(503);
  await api.deploy("shop", declarations);
});
afterAll(() => api.close());

test("an event starts the task that waits for it, and its key makes it safe to send twice", async () => {
  const sent = () => api.send("POST", "/v1/events/rates", { ...good, period: 20260301 }, { "idempotency-key": "k" });
  const answers = await Promise.all([sent(), sent()]);
  expect(answers.map(({ status, body }) => [status, body.id])).toEqual(Array(2).fill([202, "shop/rates/2026-03-01/1"]));
  expect(await api.drain()).toEqual(["convert 2026-03-01 #1"]);
  const other = await api.send("POST", "/v1/events/rates", good, { "idempotency-key": "k" });
  expect(other.body).toMatchObject({ status: 422, field: "Idempotency-Key" });
});

test("a body can be left out where all is optional, and needs no content type", async () => {
  expect((await api.send("POST", "/v1/events/uploads")).status).toBe(202);
  const form = { "content-type": "application/x-www-form-urlencoded" };
  const made = await api.send("POST", "/v1/tasks/export/runs", '{"period":"20260301"}', form);
  expect(made).toMatchObject({
    status: 201,
    body: { task: "export", period: "2026-03-01", number: 1, status: "running" },
  });
  await api.end(made.body.id, "failed");
  const retry = await api.post(`/v1/runs/${made.body.id}/retry`);
  expect((await api.post(`/v1/runs/${made.body.id}/retry`)).id).toBe(retry.id);
  await api.end(retry.id, "failed");
  expect(await api.post(`/v1/runs/${retry.id}/mark-success`)).toMatchObject({ number: 3, status: "succeeded" });
  expect((await api.send("POST", `/v1/runs/${retry.id}/terminate`)).status).toBe(409);
  await api.drain();
});

describe("bad input is refused, and changes nothing", () => {
  const nested = (depth) => `{"payload":${"[".repeat(depth)}${"]".repeat(depth)}}`;
  test.each([
    ["POST /v1/events/ratez", good, 404, undefined, 'Did you mean "rates"?'],
    ["POST /v1/events/rates", { ...good, period: "2026-03-02T05" }, 422, "period", "day"],
    ["POST /v1/events/rates", { ...good, period: "2026-02-30" }, 422, "period", "2026-02-30"],
    ["POST /v1/events/rates", { payload: good.payload }, 422, "period", "needs the period"],
    ["POST /v1/events/rates", { ...good, payload: { uri: 1 } }, 422, "payload.uri", "must be text"],
    ["POST /v1/events/rates", { perod: "2026-03-02" }, 422, "perod", 'Did you mean "period"?'],
    ["POST /v1/events/rates", "period=20260302", 422, undefined, "not JSON"],
    ["POST /v1/events/rates", "[]", 422, undefined, "must be an object"],
    ["POST /v1/events/rates", new Uint8Array([0x22, 0xff, 0x22]), 422, undefined, "not JSON"],
    ["POST /v1/events/uploads", { payload: "x".repeat(256 * 1024) }, 413, undefined, "256 KiB"],
    ["POST /v1/events/uploads", nested(100_000), 422, "payload.0.0.0.0.0.0.0", "64 levels"],
    ["POST /v1/events/uploads", '{"payload":{"id":12345678901234567890}}', 422, "payload.id", "exactly"],
    ["POST /v1/events/uploads", { payload: { text: "a\0" } }, 422, "payload.text", "NUL"],
    ["POST /v1/tasks/export/runs", {}, 422, "period", "is required"],
    ["POST /v1/tasks/export/runs", { period: "20260302", params: { limit: "x" } }, 422, "params.limit", "number"],
    ["POST /v1/tasks/export/runs", { period: "20260302", downstream: "some" }, 422, "downstream", "waiting"],
    ["POST /v1/actions/pause", {}, 422, "tasks", "what to act on"],
    ["POST /v1/actions/pause", { tasks: ["export", "nope"] }, 404, undefined, "nope"],
    ["POST /v1/actions/pause", { filter: { owners: ["x"] } }, 422, "filter.owners", "no field"],
    ["POST /v1/actions/pause", { tasks: Array(5001).fill("export") }, 413, "tasks", "5000"],
    ["POST /v1/actions/backfill", { tasks: ["export"], from: "19000101", through: "20260101" }, 413, undefined, "50"],
    [
      "POST /v1/actions/send",
      {
        events: [
          { event: "rates", ...good },
          { event: "rates", period: "20260303", payload: {} },
        ],
      },
      422,
      "events.1.payload.uri",
      'Event "rates" for 20260303: payload.uri is required.',
    ],
    ["POST /v1/deploys", { manifest: { format: 2 } }, 422, "manifest.format", "not a manifest"],
    ["GET /v1/runs?limit=1001", undefined, 422, "limit", "1000"],
    ["GET /v1/runs?status=faild", undefined, 422, "status.0", "failed"],
    ["GET /v1/runs?stauts=failed", undefined, 422, "stauts", 'Did you mean "status"?'],
    ["GET /v1/runs?cursor=abc", undefined, 422, "cursor", "cursor"],
    ["GET /v1/runs?from=March", undefined, 422, "from", "March"],
    ["GET /v1/runs?task=nope", undefined, 404, undefined, "nope"],
    ["GET /v1/runs?project=shob", undefined, 404, "project", 'Did you mean "shop"?'],
    ["GET /v1/runs/1_2001-01-01_1", undefined, 404, undefined, "no run"],
    ["GET /v1/runs/x/logs", undefined, 404, undefined, "no run"],
    ["GET /v1/backfills/%00", undefined, 422, undefined, "NUL"],
    ["GET /v1/tasks/%E0%A4", undefined, 404, undefined, "no task"],
    ["GET /v1/nothing", undefined, 404, undefined, "no route"],
  ])("%s, case %#", async (request, body, status, field, detail) => {
    const facts = () => api.services.store.sql`
      select (select count(*) from tidegate.occurrences) a, (select count(*) from tidegate.runs) b, (select count(*) from tidegate.audit) c`;
    const before = await facts();
    const answer = await api.send(...request.split(" "), body);
    expect([answer.status, answer.body.field, answer.body.detail]).toEqual([
      status,
      field,
      expect.stringContaining(detail),
    ]);
    expect([...(await facts())]).toEqual([...before]);
  });
});

test("a deploy can be previewed, and repeating it changes nothing", async () => {
  const manifest = manifestOf("shop", [...declarations, task("extra", { run })]);
  const preview = await api.post("/v1/deploys", { manifest, preview: true });
  expect(preview.diff.changes).toMatchObject([{ kind: "task", name: "extra", change: "added" }]);
  expect((await api.deploy("shop", declarations)).changed).toBe(false);
  expect((await api.get("/v1/deploys")).items).toMatchObject([{ id: 1, deployedBy: "admin" }]);
});

test("over a socket: the limits hold for a streamed body, a port in use is named, and closing ends streams", async () => {
  const server = await startApi(api.services, { port: 0, adminToken: ADMIN });
  const post = (body) =>
    fetch(`${server.url}/v1/events/uploads`, { method: "POST", headers: { authorization }, body, duplex: "half" });
  expect((await post(new Blob([" ".repeat(300_000)]).stream())).status).toBe(413);
  expect((await post(" ".repeat(3_000_000))).status).toBe(413);
  expect((await post("{}")).status).toBe(202);
  // Each answer has its own length.
  for (const path of ["/v1/me", "/v1/tasks"]) {
    const answer = await fetch(server.url + path, { headers: { authorization } });
    expect(await answer.json()).toEqual(await api.get(path));
  }
  expect((await fetch(`${server.url}/readyz`)).status).toBe(200);
  await expect(startApi(api.services, { port: Number(new URL(server.url).port) })).rejects.toThrow("is in use");
  const stream = await fetch(`${server.url}/v1/changes`, { headers: { authorization } });
  await server.close();
  expect(await stream.text()).toContain("event: ready");
});

test("the console's files are served under a strict policy, and its pages fall back to the index", async () => {
  const consoleFolder = await mkdtemp(join(tmpdir(), "tidegate-console-"));
  await mkdir(join(consoleFolder, "assets"));
  await writeFile(join(consoleFolder, "index.html"), "<p>console");
  await writeFile(join(consoleFolder, "assets/app-1.js"), "1");
  const own = await openApi({ consoleFolder });
  onTestFinished(() => own.close().then(() => rm(consoleFolder, { recursive: true })));
  for (const path of ["/", "/runs/1_2026-03-01T05:00_1", "/tasks/shop/a.b"]) {
    const { body, headers } = await own.send("GET", path);
    expect([body, headers.get("cache-control")]).toEqual(["<p>console", "no-cache"]);
    expect(headers.get("content-security-policy")).toContain("default-src 'self'");
  }
  expect((await own.send("GET", "/assets/app-1.js")).headers.get("cache-control")).toContain("immutable");
  const missing = await own.send("GET", "/assets/app-0.js");
  expect([missing.status, missing.headers.get("cache-control")]).toEqual([404, "no-store"]);
});

test("too many requests at once are shed with 429", async () => {
  const answers = await Promise.all(Array.from({ length: 520 }, () => api.send("GET", "/v1/projects")));
  const shed = answers.filter(({ status }) => status !== 200);
  expect(shed.map(({ status, headers }) => [status, headers.get("retry-after")])).toEqual(Array(20).fill([429, "1"]));
  expect((await api.send("GET", "/v1/projects")).status).toBe(200);
});

test("while PostgreSQL is down the answer is 503", async () => {
  const postgres = await startPostgres({ fsync: "off" });
  const own = await openApi({ databaseUrl: await createDatabase(postgres.url) });
  onTestFinished(() => own.close());
  await own.deploy("shop", declarations).finally(postgres.stop);
  const answers = [
    await own.send("POST", "/v1/events/rates", good),
    await own.as("stored-token").send("GET", "/v1/me"),
    await own.send("GET", "/v1/runs"),
    await own.send("GET", "/readyz"),
  ];
  expect(answers.map(({ status, headers }) => [status, headers.get("retry-after")])).toEqual(Array(4).fill([503, "2"]));
  expect((await own.send("GET", "/healthz")).status).toBe(200);
});

test("no odd value in any field of any route is the server's fault", async () => {
  const own = await openApi();
  onTestFinished(() => own.close());
  await own.deploy("shop", declarations);
  const { id } = await own.post("/v1/tasks/export/runs", { period: "20260301" });
  const cursors = [[9e15], [9e15, ""], [-9e15, "", 9e15]].map((key) =>
    Buffer.from(JSON.stringify(key)).toString("base64url"),
  );
  const texts = ["x'\"%\\", "__proto__", "0000-01-01", "9999-12-31", "0000-01-01T00:00:00Z", "99999999999", ...cursors];
  const values = [...texts.slice(0, 4), null, -1, {}, ["__proto__"], [{}]];
  const usual = {
    tasks: ["convert"],
    period: "20260302",
    from: "20260302",
    through: "20260303",
    input: "rates",
    role: "viewer",
    name: "n",
  };
  for (const [key, route] of Object.entries(routes).filter(([each]) => !each.includes("changes"))) {
    const [method, path] = key
      .replace("{id}", id)
      .replace("events/{name}", "events/rates")
      .replace("{name}", "convert")
      .split(" ");
    const fields = typeof route.body === "object" ? Object.keys(route.body.shape) : [];
    const body = Object.fromEntries(Object.entries(usual).filter(([field]) => fields.includes(field)));
    const requests = [
      ...Object.keys(route.query?.shape ?? {}).flatMap((field) =>
        texts.map((text) => [`${path}?${new URLSearchParams({ [field]: text })}`, route.body && "a"]),
      ),
      ...fields.flatMap((field) => values.map((value) => [path, { ...body, [field]: value }])),
    ];
    for (const [url, sent] of requests)
      expect.soft((await own.send(method, url, sent)).status, `${url} ${JSON.stringify(sent)}`).toBeLessThan(500);
  }
});
