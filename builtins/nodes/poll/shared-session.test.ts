import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { sessionSharer } from "./shared-session.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());
const newPoll = () => ({ signal: new AbortController().signal });

test("a poll's periods share one session, which is closed after the last", async () => {
  const close = vi.fn();
  const connect = vi.fn(async () => ({ close }));
  const use = sessionSharer({ connect });
  const poll = newPoll();
  for (const context of [poll, poll, poll, newPoll()]) await use(context, async () => undefined);
  expect([connect.mock.calls.length, close.mock.calls.length]).toEqual([2, 0]);
  await vi.runAllTimersAsync();
  expect(close).toHaveBeenCalledTimes(2);
});

test("a log-in that fails is not tried again for each period", async () => {
  const connect = vi.fn(() => Promise.reject(new Error("refused")));
  const use = sessionSharer({ connect });
  const poll = newPoll();
  for (const context of [poll, poll, poll]) await expect(use(context, vi.fn())).rejects.toThrow("refused");
  expect(connect).toHaveBeenCalledTimes(1);
});
