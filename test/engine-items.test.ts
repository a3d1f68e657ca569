import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startApi } from "../api/server.ts";
import { NODES, standInProject } from "../builtins/nodes/dbt/stand-in.fixture.ts";
import { task } from "../index.ts";
import { unlimited } from "../rules/actions/actor.ts";
import { retryRun } from "../rules/actions/retry.ts";
import { findItems } from "../store/item-states.ts";
import { dbt } from "../subpaths/dbt.ts";
import { startEngine } from "./support/engine.ts";

test("a loop that is spread shows each item's state, attempts and log, in a run made aside", async () => {
  const run = ({ item, attempt, log }) => {
    log(`loading ${item}`);
    if (item === "d" || (item === "b" && attempt === 1)) throw new Error("403");
  };
  const options = { items: ["a", "b", "c", "d"], spread: 2, onFailure: "continue", run } as const;
  const shops = task("shops", {
    nodes: (node) => node.forEach("each", { ...options, retry: { attempts: 2, delay: "1s" } }),
  });
  const engine = await startEngine([shops]);
  const token = "a-token-for-this-test-only-0123456789";
  const api = await startApi(engine.services, { host: "127.0.0.1", port: 0, adminToken: token });
  onTestFinished(() => api.close());
  const get = async (path) =>
    (await fetch(`${api.url}/v1/${path}`, { headers: { authorization: `Bearer ${token}` } })).json();

  const id = await engine.run("shops", "2027-03-01", { aside: true });
  await engine.reaches("shops", ["failed"]);
  expect(Object.keys(await engine.nodes(id)).sort()).toEqual(["each", "each#1", "each#2"]);
  const { items } = await get(`runs/${id}/items`);
  expect(items.map(({ item, status, attempts }) => [item, status, attempts.map(({ error }) => error)])).toEqual([
    ['"a"', "succeeded", [null]],
    ['"b"', "succeeded", ["403", null]],
    ['"c"', "succeeded", [null]],
    ['"d"', "failed", ["403", "403"]],
  ]);
  expect((await get(`runs/${id}/items?status=failed`)).items).toEqual([items[3]]);
  const { next } = await get(`runs/${id}/items?limit=3`);
  expect((await get(`runs/${id}/items?cursor=${next}`)).items).toEqual([items[3]]);
  const lines = (await get(`runs/${id}/logs?node=each&item=${items[1].id}`)).items.map(({ message }) => message);
  expect(lines).toEqual(["loading b", "The item at index 1 failed: 403", "loading b"]);

  expect(await get(`runs/${id}`)).toMatchObject({ aside: true, failedNode: "each" });
  expect([(await get("runs?newest=true")).items, (await get("dashboard")).failed]).toEqual([[], []]);
});

test("a dbt node shows its models and tests, and a retry from the failed nodes takes only what is left", async () => {
  const project = mkdtempSync(join(tmpdir(), "tidegate-dbt-test-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  const calls = standInProject(project, { statuses: { [NODES.test]: "fail" } }, {});
  const marts = task("marts", { nodes: (node) => node.use(dbt)("build", { project, executable: "bin/dbt" }) });
  const engine = await startEngine([marts]);
  const statusesIn = async (runId) =>
    (await findItems(engine.services.store.sql, { runId }, 10)).map(({ label, status }) => `${label} ${status}`);

  const first = await engine.run("marts", "2027-03-01");
  await engine.reaches("marts", ["failed"]);
  expect((await statusesIn(first)).slice(2)).toEqual(["test not_null_orders_id failed", "model revenue skipped"]);

  const operator = unlimited("An operator");
  await engine.act("marts", (ledger) => void retryRun(ledger, operator, ledger.run(first), { from: "failed" }));
  await engine.reaches("marts", ["failed", "succeeded"]);
  expect(calls().map(({ selected }) => selected)).toEqual([Object.values(NODES), [NODES.test, NODES.revenue]]);
  const [, second] = await engine.runs("marts");
  const labels = ["seed countries", "model orders", "test not_null_orders_id", "model revenue"];
  expect(await statusesIn(second.id)).toEqual(labels.map((label) => `${label} succeeded`));
});
