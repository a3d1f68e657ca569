import { expect, onTestFinished, test, vi } from "vitest";
import { CallLimit } from "./call-limit.ts";

test("more calls go at once while the server is quick, and fewer while it is slow", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const limit = new CallLimit();
  const burst = async (eachMs: number) => {
    const calls = Array.from({ length: 100 }, () => limit.run(() => new Promise((done) => setTimeout(done, eachMs))));
    await vi.runAllTimersAsync();
    await Promise.all(calls);
    return limit.atOnce;
  };
  expect([await burst(50), await burst(1000), await burst(50)]).toEqual([16, 2, 16]);
});
