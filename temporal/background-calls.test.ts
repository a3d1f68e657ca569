import { setImmediate, setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { BackgroundCalls } from "./background-calls.ts";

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

test("giving way waits for a call, but not for ever, and not at all for a burst", async () => {
  const calls = new BackgroundCalls(() => {});
  const hasGivenWay = (kind) => Promise.race([calls.giveWay(kind, 3).then(() => true), setImmediate(false)]);
  expect(await hasGivenWay("wake a group")).toBe(true);

  const order = [];
  calls.add("wake a group", "g", () => setTimeout(10).then(() => order.push("signalled")));
  await calls.giveWay("wake a group", 3);
  expect(order).toEqual(["signalled"]);

  calls.add("wake a group", "g", never);
  expect(await hasGivenWay("wake a group")).toBe(false);
  await calls.giveWay("wake a group", 3);
  for (let wake = 0; wake < 10; wake++) calls.add("wake a group", `g${wake}`, never);
  expect(await hasGivenWay("wake a group")).toBe(true);
});
