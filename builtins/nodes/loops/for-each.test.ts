import { describe, expect, test } from "vitest";
import { NodeFailure, task } from "../../../index.ts";
import { runTask } from "../../../simulation/run-task.ts";

const SHOPS = ["a", "b", "c", "d", "e"];

function loop(options) {
  const shops = task("shops", {
    nodes(node) {
      const list = node("list", { run: () => SHOPS });
      const each = node.forEach("each", { after: { list }, items: ({ input }) => input.list, ...options });
      node("mend", { after: { each: each.failed }, run: () => "mended" });
    },
  });
  return runTask(shops, { period: "2027-03-01" });
}

describe.each([1, 3])("forEach with spread %i", (spread) => {
  test("carries on past failures, shows each item, and then fails", async () => {
    const run = ({ item }) => (item === "a" || item === "c" ? Promise.reject(new Error("403")) : item);
    const { status, nodes, outputs } = await loop({ spread, onFailure: "continue", run });
    expect([status, outputs.mend]).toEqual(["failed", "mended"]);
    expect(nodes.each.reason).toMatch(/^2 of 5 items .*: The item at index 0 failed: 403$/);
    expect(nodes.each.items.map(({ item, status, error }) => [item, status, error])).toEqual(
      SHOPS.map((shop) => [`"${shop}"`, ...("ac".includes(shop) ? ["failed", "403"] : ["succeeded", null])]),
    );
  });

  test("another attempt runs only the failed items, under the same keys", async () => {
    const keys = [];
    const run = ({ item, attempt, idempotencyKey, input }) => {
      keys.push(idempotencyKey);
      if (item === "b" && attempt < 3) throw new Error("busy");
      return `${item}${input.list.length}`;
    };
    const { status, nodes, outputs } = await loop({ spread, onFailure: "continue", retry: { attempts: 3 }, run });
    expect([status, outputs.each]).toEqual(["succeeded", SHOPS.map((shop) => `${shop}5`)]);
    expect(nodes.each.items.map(({ attempts }) => attempts)).toEqual([1, 3, 1, 1, 1]);
    expect(new Set(keys).size).toBe(5);
    for (const key of keys) expect(key).toContain("/each:");
  });

  test("by default an item's failure starts no more, and can rule out another attempt", async () => {
    const run = ({ item }) => (item === "a" ? Promise.reject(new NodeFailure("closed", { retry: false })) : item);
    const { nodes } = await loop({ spread, retry: { attempts: 3 }, run });
    expect([nodes.each.attempts, nodes.each.items[3].status]).toEqual([1, "skipped"]);
  });

  test("an empty list succeeds", async () => {
    expect((await loop({ spread, items: [], run: () => 1 })).outputs.each).toEqual([]);
  });
});
