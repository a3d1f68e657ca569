import { setImmediate, setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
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

test("giving way waits for a start, but not for ever, and not at all for a burst", async () => {
  const calls = new BackgroundCalls(() => {});
  const start = (call) => calls.add("start a run's workflow", "r", call);
  const hasGivenWay = () => Promise.race([calls.giveWayToStarts().then(() => true), setImmediate(false)]);
  expect(await hasGivenWay()).toBe(true);

  const order = [];
  start(() => setTimeout(10).then(() => order.push("started")));
  await calls.giveWayToStarts();
  expect(order).toEqual(["started"]);

  start(never);
  expect(await hasGivenWay()).toBe(false);
  await calls.giveWayToStarts();
  for (let more = 0; more < 10; more++) start(never);
  expect(await hasGivenWay()).toBe(true);
});

test("a call that is held back follows a wake and the start that it leads to, unless the rush outlasts its limit", async () => {
  const calls = new BackgroundCalls(() => {});
  const order = [];
  const noting = (what) => () => setTimeout(10).then(() => order.push(what));
  const start = () => calls.add("start a run's workflow", "r", noting("started"));
  calls.add("wake a group", "g", () => noting("woken")().then(() => void setImmediate().then(start)));
  calls.addAfterRush("close a run's workflow", "r", 600_000, noting("closed"));
  await expect.poll(() => order).toEqual(["woken", "started", "closed"]);
  expect(calls.isRushed).toBe(false);

  calls.add("wake a group", "g", never);
  calls.addAfterRush("close a run's workflow", "r", 20, noting("closed late"));
  await expect.poll(() => order.at(-1)).toBe("closed late");
  expect(calls.isRushed).toBe(true);
});

test("overdue calls go on during a long rush, and wait again for its last starts", async () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const calls = new BackgroundCalls(() => {});
  const opened = Array.from({ length: 40 }, () => deferred());
  for (const { promise } of opened) calls.add("start a run's workflow", "r", () => promise);
  const closed = [];
  const closeOverdue = (name) => {
    // Its patience is over, and the rest of its time is not.
    const since = performance.now() - 450_000;
    vi.spyOn(performance, "now").mockReturnValueOnce(since);
    calls.addAfterRush("close a run's workflow", name, 600_000, async () => closed.push(name));
  };
  closeOverdue("early");
  await expect.poll(() => closed).toEqual(["early"]);

  for (const { resolve } of opened.slice(0, -1)) resolve();
  await setImmediate();
  closeOverdue("late");
  await setTimeout(20);
  expect(closed).toEqual(["early"]);
  opened.at(-1).resolve();
  await expect.poll(() => closed).toEqual(["early", "late"]);
});

function deferred() {
  let resolve = () => {};
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}
