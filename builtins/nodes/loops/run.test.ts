import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { memoryServices } from "../../../activities/nodes/memory-services.ts";
import { event } from "../../../index.ts";
import { attemptNode } from "../../../test/support/node-attempt.ts";

const forEach = (settings, options?) => attemptNode((node) => node.forEach("each", settings), options);
const repeat = (settings, options?) => attemptNode((node) => node.while("repeat", settings), options);
const upTo = (length) => Array.from({ length }, (_, index) => index);

describe("forEach", () => {
  test("keeps to its concurrency, and gives outputs in the items' order", async () => {
    let [running, most] = [0, 0];
    const run = async ({ item }) => {
      most = Math.max(most, ++running);
      await sleep(item % 4);
      running--;
      return item * 2;
    };
    const { output } = await forEach({ items: upTo(30), concurrency: 3, run });
    expect([output, most]).toEqual([upTo(30).map((item) => item * 2), 3]);
  });

  test("another attempt runs only what is left, though the list has changed", async () => {
    const services = memoryServices();
    const ran = [];
    const run = ({ item, attempt, idempotencyKey }) => {
      ran.push([item, idempotencyKey]);
      if (item === "c" && attempt === 1) throw new Error("no luck");
      return item.toUpperCase();
    };
    const first = await forEach({ items: ["a", "b", "c", "d"], run }, { services });
    expect(first.error.message).toBe("The item at index 2 failed: no luck");
    for (const attempt of [2, 3]) {
      const { output } = await forEach({ items: ["c", "b", "a", "a"], run }, { services, attempt });
      expect(output).toEqual(["C", "B", "A", "A"]);
    }
    expect(ran.map(([item]) => item)).toEqual(["a", "b", "c", "c", "a"]);
    expect(new Set(ran.map(([, key]) => key)).size).toBe(4);
  });

  test("each item sends its own occurrence", async () => {
    const queue = event("queue");
    const { output, services } = await forEach({ items: [1, 2], run: ({ send }) => send(queue) });
    expect([output, services.sent.length]).toEqual([[null, null], 2]);
  });

  test("an item that was told to stop is not kept as finished", async () => {
    const terminate = new AbortController();
    const services = memoryServices({ signal: terminate.signal });
    const { status } = await forEach(
      { items: upTo(5), run: ({ item }) => item === 2 && terminate.abort() },
      { services },
    );
    expect([status, [...services.items.keys()]]).toEqual(["stopped", [0, 1]]);
  });

  test("takes 100,000 items, and no more", async () => {
    const settings = (length) => ({ items: () => upTo(length), concurrency: 100, run: ({ item }) => item });
    expect((await forEach(settings(100_000))).output).toHaveLength(100_000);
    expect((await forEach(settings(100_001))).error.message).toContain("the limit is 100000");
  });
});

describe("while", () => {
  test("goes on from the last finished round", async () => {
    const services = memoryServices();
    const settings = {
      initial: [],
      condition: ({ state }) => state.length < 4,
      run: ({ state, index, attempt }) =>
        index === 2 && attempt === 1 ? Promise.reject("no luck") : [...state, attempt],
    };
    expect((await repeat(settings, { services })).error.message).toBe("The round at index 2 failed: no luck");
    expect((await repeat(settings, { services, attempt: 2 })).output).toEqual([1, 1, 2, 2]);
  });

  test("fails if the condition outlasts maxRounds", async () => {
    const until = (end) => ({ initial: 0, condition: (c) => c.state < end, run: (c) => c.state + 1, maxRounds: 3 });
    expect((await repeat(until(3))).output).toBe(3);
    expect((await repeat(until(4))).error.message).toContain("still holds after 3 rounds");
  });

  test("a timeout cuts a delay short", async () => {
    const settings = { initial: null, condition: () => true, run: () => null, delay: "900ms" };
    const { error, logged } = await repeat(settings, { timeLeftMs: 100 });
    expect([error.timedOut, logged]).toEqual([true, error.message]);
  });
});
