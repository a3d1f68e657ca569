import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import which from "which";
import { Refusal } from "../../rules/refusal.ts";
import { cacheDirectory, fillCache } from "./program-cache.ts";

const WAYS_TO_INSTALL =
  "Install it with `brew install temporal` or `micromamba install -c conda-forge temporalio-cli`, or as " +
  "https://docs.temporal.io/cli describes, and put it on PATH or name it in TIDEGATE_TEMPORAL_BIN. " +
  "Or name a running server in TEMPORAL_ADDRESS.";

function executable(name: string): string | undefined {
  const found = which.sync(name, { nothrow: true });
  return found ? resolve(found) : undefined;
}

/** The Temporal CLI named by TIDEGATE_TEMPORAL_BIN, else the one on PATH, else the one in the user's cache. */
export function findTemporalBinary(): string | undefined {
  const named = process.env.TIDEGATE_TEMPORAL_BIN;
  if (!named) return executable("temporal") ?? executable(join(cacheDirectory(), "temporal"));
  const found = executable(named);
  if (found) return found;
  throw new Refusal("invalid", `TIDEGATE_TEMPORAL_BIN names ${named}, which is not an executable file.`, {
    fix: "Point it at the Temporal CLI, or unset it.",
  });
}

/** The Temporal CLI, downloaded first if this machine has none. */
export async function temporalBinary(): Promise<string> {
  return findTemporalBinary() ?? (await fillCache("temporal", download));
}

async function download(downloadDir: string): Promise<string> {
  console.error("Downloading the Temporal CLI, once for this user");
  const { TestWorkflowEnvironment } = await import("@temporalio/testing");
  try {
    // The SDK downloads only as a step of starting a server.
    const trial = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: "cached-download", downloadDir }, startupTimeout: "1 minute" },
    });
    await trial.teardown();
    const [file] = await readdir(downloadDir);
    if (!file) throw new Error("the SDK left no file");
    return join(downloadDir, file);
  } catch (error) {
    const cause = (error as Error).message;
    throw new Refusal("unavailable", `The Temporal CLI is not installed, and downloading it failed: ${cause}`, {
      fix: WAYS_TO_INSTALL,
    });
  }
}
