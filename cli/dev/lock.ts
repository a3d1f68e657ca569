import { createHash } from "node:crypto";
import { once } from "node:events";
import { lstatSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { Refusal } from "../../rules/refusal.ts";
import { makeSocketFolder } from "./socket-folder.ts";

/**
 * Keeps other stacks out of a state folder until this process ends, and gives a folder for this stack's sockets.
 * The lock is a link to a socket that the holder listens on. The system closes that socket however the holder dies,
 * so no process id has to be trusted.
 */
export async function lockStateFolder(stateFolder: string): Promise<{ socketFolder: string }> {
  const link = join(stateFolder, "lock");
  // Named for the folder, so that a copy of a running project is not taken for that project.
  const socketName = createHash("sha256").update(realpathSync(stateFolder)).digest("hex").slice(0, 16);
  const { path: socketFolder } = makeSocketFolder();
  const server = createServer((visitor) => visitor.destroy()).unref();
  await once(server.listen(join(socketFolder, socketName)), "listening");

  for (let holder = linkTarget(link); holder; holder = linkTarget(link)) {
    const socket = join(holder, socketName);
    if (await isListening(socket)) throw alreadyRunning(stateFolder);
    if (linkTarget(link) !== holder) continue;
    rmSync(link, { force: true });
    if (lstatSync(socket, { throwIfNoEntry: false })?.isSocket()) rmSync(holder, { recursive: true, force: true });
  }
  try {
    symlinkSync(socketFolder, link);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? alreadyRunning(stateFolder) : error;
  }
  process.once("exit", () => rmSync(link, { force: true }));
  return { socketFolder };
}

function linkTarget(link: string): string | undefined {
  return lstatSync(link, { throwIfNoEntry: false }) && readlinkSync(link);
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

function alreadyRunning(stateFolder: string): Refusal {
  return new Refusal("conflict", `tidegate dev is already running in ${dirname(stateFolder)}.`, {
    fix: `Use that one, or stop it first. Its URL and process id are in ${join(stateFolder, "dev.json")}.`,
  });
}
