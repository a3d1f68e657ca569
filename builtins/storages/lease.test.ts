import { expect, test } from "vitest";
import { takeLease } from "./lease.ts";

const { signal } = new AbortController();
const HOUR = 3_600_000;

function leaseFile() {
  let [version, writes] = [undefined, 0];
  function write() {
    version = String(++writes);
    return version;
  }
  return {
    create: async () => (version ? undefined : write()),
    version: async () => version,
    rewrite: async (expected) => (version === expected ? write() : undefined),
    async remove() {
      version = undefined;
    },
  };
}

test("a lock that is not renewed is taken over, and its old holder can neither commit nor release it", async () => {
  const file = leaseFile();
  const timing = { retryMs: 1, renewMs: HOUR, staleMs: 5 };
  const frozen = await takeLease("a.csv", file, signal, timing);
  const next = await takeLease("a.csv", file, signal, timing);
  await expect(frozen.check()).rejects.toThrow("Another load took over the lock of a.csv");
  await frozen.release();
  await next.check();
  await next.release();
  expect(await file.version()).toBeUndefined();
});

test("a lock that is renewed is waited for, however long it is held", async () => {
  const file = leaseFile();
  const timing = { retryMs: 1, renewMs: HOUR, staleMs: 0 };
  const held = await takeLease("a.csv", file, signal, timing);
  let looks = 0;
  async function version() {
    await (++looks < 10 ? held.check() : held.release());
    return file.version();
  }
  await (await takeLease("a.csv", { ...file, version }, signal, timing)).release();
  expect(looks).toBe(10);
});

test("a holder renews its lock by itself", async () => {
  const file = leaseFile();
  const held = await takeLease("a.csv", file, signal, { retryMs: 1, renewMs: 1, staleMs: HOUR });
  await expect.poll(file.version, { timeout: 30_000 }).not.toBe("1");
  await held.release();
});
