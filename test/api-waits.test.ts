// Approvals and callbacks through the API, on a real database. The tests do the workers' part.
import { expect, onTestFinished, test } from "vitest";
import { task } from "../index.ts";
import { openApi } from "./support/api.ts";
import { workerFor } from "./support/waits.ts";

const period = "2024-03-01";
const pay = { tasks: ["pay"], period };

async function start(declarations) {
  const time = { ahead: 0 };
  const api = await openApi({ clock: () => Date.now() + time.ahead });
  onTestFinished(() => api.close());
  const work = await workerFor(api, declarations);
  const run = async (name) => (await api.post(`/v1/tasks/${name}/runs`, { period })).id;
  return { api, work, run, time };
}

const payment = task("pay", {
  retry: { attempts: 2, delay: "0s" },
  nodes(node) {
    const sign = node.approval("sign", { approvers: ["ann"], show: "<b>5 EUR</b>", timeout: "4h" });
    const send = node("send", { after: { sign }, run: ({ input }) => input.sign });
    node("tell", { after: { send }, retry: { attempts: 1 }, run: () => Promise.reject(new Error("no mail")) });
  },
});

test("people decide by name or by group, and only where they may operate", async () => {
  const approvers = ["Ann@example.com", "group:controllers"];
  const { api, work, run } = await start([
    task("pay", { nodes: (node) => void node.approval("sign", { approvers }) }),
    task("other", { run: () => null }),
  ]);
  const id = await run("pay");
  await work(id, "sign");
  const { project } = await api.get(`/v1/runs/${id}`);
  const operating = (name) => [
    { role: "viewer", project },
    { role: "operator", project, task: name },
  ];
  const controller = await api.person("bo@example.com", { groups: ["controllers"], grants: operating("pay") });
  for (const [who, may] of [
    [controller, true],
    [await api.person("ann@example.com", { grants: operating("pay") }), true],
    [await api.person("cy@example.com", { groups: ["controllers"], grants: operating("other") }), false],
    [await api.person("controllers", { groups: ["ann@example.com"], grants: operating("pay") }), false],
    [await api.token({ name: "bot", owner: "group:controllers", role: "operator" }), false],
  ]) {
    expect((await who.get(`/v1/runs/${id}`)).nodes[0].wait.question.mayDecide).toBe(may);
    expect((await who.send("POST", "/v1/actions/approve", { ...pay, preview: true })).status).toBe(may ? 200 : 403);
  }
  await controller.act("approve", pay);
  expect((await api.get(`/v1/runs/${id}`)).nodes[0].decision.by).toBe("bo@example.com");
});

test("only those named decide, once, on the record, and a retry asks again", async () => {
  const { api, work, run } = await start([payment]);
  const ann = await api.token({ name: "ann-laptop", owner: "ann", role: "operator" });
  const id = await run("pay");
  expect((await ann.send("POST", "/v1/actions/approve", pay)).body.detail).toContain("not waiting for an approval");
  await work(id, "sign");

  const { reason } = await api.get(`/v1/tasks/pay/why?period=${period}`);
  expect(reason).toMatchObject({ code: "approval", fix: `tidegate approve pay --period ${period}` });
  expect((await api.get("/v1/dashboard")).waiting).toMatchObject([{ id, waitingFor: reason.summary }]);
  const question = async (who) => (await who.get(`/v1/runs/${id}`)).nodes[0].wait.question;
  expect(await question(api)).toEqual({ text: "<b>5 EUR</b>", approvers: ["ann"], mayDecide: false });
  expect((await question(ann)).mayDecide).toBe(true);
  expect((await api.send("POST", "/v1/actions/approve", pay)).status).toBe(403);

  const { fingerprint } = await ann.act("approve", { ...pay, note: "Fine", preview: true });
  await ann.act("approve", { ...pay, note: "Fine", confirm: fingerprint });
  expect((await ann.send("POST", "/v1/actions/reject", pay)).body.detail).toContain("approved pay 2024-03-01 already");
  expect((await api.get("/v1/audit?action=approve")).items).toMatchObject([
    { actor: "ann-laptop", details: { node: "sign", note: "Fine" } },
  ]);
  for (const node of ["sign", "send", "tell"]) await work(id, node);
  expect((await api.get(`/v1/runs/${id}/output?node=send`)).output).toMatchObject({ by: "ann-laptop", note: "Fine" });

  const again = (await api.post(`/v1/runs/${id}/retry`, { from: "failed" })).id;
  await work(again, "sign");
  await ann.act("reject", { runs: [again], note: "Not twice" });
  await work(again, "sign");
  expect((await api.get(`/v1/runs/${again}`)).reason).toContain("ann-laptop rejected it: Not twice");
});

test("a decision counts if it came in time, however late the worker is", async () => {
  const { api, work, run, time } = await start([payment]);
  const ann = await api.token({ name: "ann", role: "operator" });
  const id = await run("pay");
  await work(id, "sign");
  await ann.act("approve", pay);
  time.ahead += 5 * 3_600_000;
  expect((await work(id, "sign")).next).toEqual([{ node: "send" }]);
  await api.end(id);

  const late = await run("pay");
  await work(late, "sign");
  time.ahead += 5 * 3_600_000;
  expect((await ann.send("POST", "/v1/actions/approve", pay)).body.detail).toContain("has run out");
  expect((await work(late, "sign")).end.reason).toContain("timed out after 4h, waiting for approval by ann");
});

test("a callback needs its attempt's token, and may come before the handle is recorded", async () => {
  const callbacks = [];
  const post = (index, body, token = callbacks[index].token) =>
    api.as(token).send("POST", new URL(callbacks[index].url).pathname, body);
  const submit = async ({ callback, attempt, log }) => {
    callbacks.push(callback);
    log(callback.token);
    if (attempt === 2) await post(1, { output: { rows: 3 } });
    return attempt;
  };
  const retry = { attempts: 2, delay: "0s" };
  const { api, work, run } = await start([
    task("export", { nodes: (node) => void node.job("vendor", { submit, callback: true, retry }) }),
  ]);
  const id = await run("export");
  expect((await work(id, "vendor")).next[0].wait.for).toBe("job 1");
  for (const token of ["", "admin-secret", `tgc_${"a".repeat(43)}`])
    expect((await post(0, { output: 1 }, token)).status).toBe(401);
  expect((await api.as(callbacks[0].token).send("GET", "/v1/runs")).status).toBe(401);
  expect((await post(0, {})).status).toBe(422);
  expect((await post(0, { error: "No data" })).body).toEqual({ result: "taken" });
  expect((await post(0, { error: "No data" })).body).toEqual({ result: "repeated" });
  expect((await post(0, { output: 1 })).status).toBe(409);
  await work(id, "vendor");
  expect((await post(0, { output: 1 })).status).toBe(401);
  expect((await work(id, "vendor")).next).toEqual([{ node: "vendor" }]);
  expect((await work(id, "vendor")).end.status).toBe("succeeded");
  expect((await api.get(`/v1/runs/${id}/output?node=vendor`)).output).toEqual({ rows: 3 });
  expect(work.logs).toContain("[redacted]");
});

test("a worker that is lost during a check costs a job nothing, though the node is not idempotent", async () => {
  const calls = [];
  const job = { submit: () => calls.push("submit"), check: ({ job }) => job, cancel: () => calls.push("cancel") };
  const { api, work, run, time } = await start([
    task("spark", { nodes: (node) => void node.job("n", { ...job, idempotent: false }) }),
  ]);
  const id = await run("spark");
  await work(id, "n");
  expect((await api.get(`/v1/tasks/spark/why?period=${period}`)).reason.summary).toMatch(
    /waits for job 1, since .* It looks again at/,
  );
  time.ahead += 60_000;
  await work(id, "n", "is lost");
  expect([(await work(id, "n")).end.status, calls]).toEqual(["succeeded", ["submit"]]);
});
