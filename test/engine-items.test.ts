import { expect, onTestFinished, test } from "vitest";
import { startApi } from "../api/server.ts";
import { task } from "../index.ts";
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
