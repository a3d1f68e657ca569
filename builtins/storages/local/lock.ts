import { setTimeout } from "node:timers/promises";
import type { FileLock } from "../../../extend.ts";

const RETRY_MS = 200;
/** A lock whose worker has not refreshed it for this long is taken over. */
const STALE_MS = 60_000;

export async function lockFile(path: string, lockfilePath: string, signal: AbortSignal): Promise<FileLock> {
  const { default: lockfile } = await import("proper-lockfile");
  let lost: Error | undefined;
  const options = {
    realpath: false,
    stale: STALE_MS,
    lockfilePath,
    onCompromised(error: Error): void {
      lost = error;
    },
  };
  for (;;) {
    try {
      const release = await lockfile.lock(path, options);
      return {
        check() {
          if (lost) throw lost;
        },
        release: async () => (lost ? undefined : release()),
      };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      await setTimeout(RETRY_MS, undefined, { signal });
    }
  }
}
