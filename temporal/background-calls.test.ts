import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { BackgroundCalls, MAX_CONCURRENT_CALLS } from "./background-calls.ts";

const never = () => new Promise(() => {});

test("a flood of wakes holds up no start, and a failure is reported with its kind", async () => {
  const failures = [];
  const calls = new BackgroundCalls((kind, error) => failures.push(`${kind}: ${error.message}`));
  for (let wake = 0; wake < 10_000; wake++) calls.add("wake a group", `g${wake}`, never);
  calls.add("start a run's workflow", "r", () => Promise.reject(new Error("refused")));
  await expect.poll(() => calls.pending("start a run's workflow").size).toBe(0);
  expect(failures).toEqual(["start a run's workflow: refused"]);
  expect(calls.pending("wake a group").size).toBe(10_000);
});

test("only so many calls go at once, and the rest follow by priority", async () => {
  const calls = new BackgroundCalls(() => {});
  const [begun, finishers] = [[], []];
  const start = (name, priority) => {
    const call = () => {
      begun.push(name);
      return new Promise((finish) => finishers.push(finish));
    };
    calls.add("start a run's workflow", name, call, priority);
  };
  for (let count = 0; count < 100; count++) start(`normal ${count}`, 3);
  start("urgent", 1);
  await setImmediate();
  expect(begun).toHaveLength(MAX_CONCURRENT_CALLS);

  for (const finish of finishers.slice(0, 2)) finish();
  await setImmediate();
  expect(begun.slice(MAX_CONCURRENT_CALLS)).toEqual(["urgent", `normal ${MAX_CONCURRENT_CALLS}`]);
});
