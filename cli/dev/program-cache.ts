import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

/** Where programs are kept that were fetched for this user. */
export function cacheDirectory(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tidegate");
}

/** Caches the executable that `make` leaves in a scratch folder. It appears whole or not at all. */
export async function fillCache(
  program: string,
  make: (scratch: string, cache: string) => Promise<string>,
): Promise<string> {
  const cache = cacheDirectory();
  await mkdir(cache, { recursive: true });
  const scratch = await mkdtemp(join(cache, "installing-"));
  try {
    const binary = join(cache, program);
    await rename(await make(scratch, cache), binary);
    return binary;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
