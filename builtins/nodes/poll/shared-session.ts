// A poll checks each of its periods in turn. A server may ban a client that logs in for each, above all if it fails to.
import type { Storage, StorageContext, StorageSession } from "../../../extend.ts";

const IDLE_MS = 2000;

type Outcome = { session: StorageSession } | { failure: unknown };

export type UseSession = <Result>(
  context: StorageContext,
  use: (session: StorageSession) => Promise<Result>,
) => Promise<Result>;

/** Keeps a session, or the failure to open one, for the next use by the same poll, which is known by its signal. */
export function sessionSharer(storage: Storage): UseSession {
  const idle = new Map<AbortSignal, { outcome: Outcome; timer: NodeJS.Timeout }>();

  function keep(signal: AbortSignal, outcome: Outcome): void {
    const timer = setTimeout(() => {
      if (idle.get(signal)?.timer === timer) idle.delete(signal);
      if ("session" in outcome) void closeQuietly(outcome.session);
    }, IDLE_MS);
    idle.set(signal, { outcome, timer: timer.unref() });
  }

  async function take(context: StorageContext): Promise<StorageSession> {
    const kept = idle.get(context.signal);
    if (!kept) {
      return storage.connect(context).catch((failure) => {
        keep(context.signal, { failure });
        throw failure;
      });
    }
    if ("failure" in kept.outcome) throw kept.outcome.failure;
    clearTimeout(kept.timer);
    idle.delete(context.signal);
    return kept.outcome.session;
  }

  return async (context, use) => {
    const session = await take(context);
    try {
      const result = await use(session);
      keep(context.signal, { session });
      return result;
    } catch (error) {
      await closeQuietly(session);
      throw error;
    }
  };
}

async function closeQuietly(session: StorageSession): Promise<void> {
  await Promise.allSettled([session.close?.()]);
}
