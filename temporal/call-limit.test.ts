import { expect, onTestFinished, test, vi } from "vitest";
import { CallLimit } from "./call-limit.ts";

test.each([
  ["near", [20, 150, 20], [16, 1, 16]],
  ["distant", [150, 1000, 150], [16, 2, 16]],
])("more calls go at once while a %s server is quick, and fewer while it is slow", async (_, answerMs, atOnce) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [limit, reached] = [new CallLimit(), []];
  for (const eachMs of answerMs) {
    const calls = Array.from({ length: 100 }, () => limit.run(() => new Promise((done) => setTimeout(done, eachMs))));
    await vi.runAllTimersAsync();
    await Promise.all(calls);
    reached.push(limit.atOnce);
  }
  expect(reached).toEqual(atOnce);
});
