import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { chmod, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";

const OWNER_ONLY = 0o600;

/** Makes `.tidegate/`, which holds a token and every log, so only the owner may enter it and Git ignores it. */
export async function makeStateFolder(project: string): Promise<string> {
  const folder = join(project, ".tidegate");
  await mkdir(folder, { recursive: true });
  await chmod(folder, 0o700);
  await writeFile(join(folder, ".gitignore"), "*\n");
  return folder;
}

/** The project's own admin token. It lasts across restarts, so that open consoles stay signed in. */
export async function projectToken(stateFolder: string): Promise<string> {
  const path = join(stateFolder, "token");
  const kept = existsSync(path) ? (await readFile(path, "utf8")).trim() : "";
  if (kept) return kept;
  const token = randomBytes(32).toString("base64url");
  await writeWhole(path, token);
  return token;
}

/** Tells the other commands where this stack is, for as long as it runs. */
export async function publishAddresses(
  stateFolder: string,
  addresses: { url: string; temporalUi: string | null; installation: string },
): Promise<void> {
  const path = join(stateFolder, "dev.json");
  await writeWhole(path, `${JSON.stringify({ ...addresses, pid: process.pid })}\n`);
  // Before the lock is let go, after which the file may be another stack's.
  process.prependOnceListener("exit", () => rmSync(path, { force: true }));
}

async function writeWhole(path: string, text: string): Promise<void> {
  await writeFile(`${path}.new`, text, { mode: OWNER_ONLY });
  await rename(`${path}.new`, path);
}
