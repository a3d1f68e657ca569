import { expect, test } from "vitest";
import { BackgroundCalls } from "./background-calls.ts";

const never = () => new Promise(() => {});

test("a flood of wakes holds up no start, and a failure is reported with its kind", async () => {
  const failures = [];
  const calls = new BackgroundCalls((kind, error) => failures.push(`${kind}: ${error.message}`));
  for (let wake = 0; wake < 10_000; wake++) calls.add("wake a group", never);
  calls.add("start a run's workflow", () => Promise.reject(new Error("refused")));
  await expect.poll(() => calls.backlog("start a run's workflow")).toBe(0);
  expect(failures).toEqual(["start a run's workflow: refused"]);
  expect(calls.backlog("wake a group")).toBe(10_000);
});
