// A lock for a storage that has none: a small file that its holder keeps rewriting. One that has not changed for a
// minute has lost its holder. The waiter times that minute itself, so no two clocks need to agree.
import { setTimeout as sleep } from "node:timers/promises";
import { type FileLock, Refusal } from "../../extend.ts";

const TIMING = { retryMs: 250, renewMs: 10_000, staleMs: 60_000 };

/** The lock's file. Each write gives it a version that it never had. */
export interface LeaseFile {
  /** `undefined` if it exists already. */
  create(): Promise<string | undefined>;
  /** `undefined` if it does not exist. */
  version(): Promise<string | undefined>;
  /** `undefined` if it no longer has that version. */
  rewrite(version: string): Promise<string | undefined>;
  remove(): Promise<void>;
}

export async function takeLease(
  path: string,
  file: LeaseFile,
  signal: AbortSignal,
  timing = TIMING,
): Promise<FileLock> {
  let held: string | undefined = await acquire(file, signal, timing);
  let renewal = Promise.resolve();

  function renew(): Promise<void> {
    const next = renewal.then(async () => {
      if (held !== undefined) held = await file.rewrite(held);
    });
    // A renewal that fails is tried again, and `check` makes its own.
    renewal = next.catch(() => undefined);
    return next;
  }

  const timer = setInterval(renew, timing.renewMs).unref();
  return {
    async check() {
      await renew();
      if (held !== undefined) return;
      throw new Refusal("conflict", `Another load took over the lock of ${path}, so nothing was loaded.`, {
        fix: "Try again.",
      });
    },
    async release() {
      clearInterval(timer);
      await renew();
      if (held === undefined) return;
      held = undefined;
      await file.remove();
    },
  };
}

async function acquire(file: LeaseFile, signal: AbortSignal, { retryMs, staleMs }: typeof TIMING): Promise<string> {
  let seen: { version: string; since: number } | undefined;
  for (;;) {
    signal.throwIfAborted();
    const version = seen && (await file.version());
    let taken: string | undefined;
    if (!seen || version === undefined) {
      taken = await file.create();
      seen = { version: "", since: performance.now() };
    } else if (version !== seen.version) {
      seen = { version, since: performance.now() };
    } else if (performance.now() - seen.since >= staleMs) {
      taken = await file.rewrite(version);
    }
    if (taken !== undefined) return taken;
    await sleep(retryMs, undefined, { signal });
  }
}
