import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { Stats } from "ssh2";
import { type DraftFile, type InputFile, Refusal } from "../../../extend.ts";
import { changedWhileRead, hiddenBeside, notAFile } from "../paths.ts";
import { RequestWindow, readAhead } from "../remote.ts";
import { type Server, STATUS, statusOf } from "./server.ts";

/** Every server takes requests of this size. Many are sent at once, since each waits a round trip. */
const PACKET_BYTES = 32 * 1024;
const PACKETS_AT_ONCE = 64;
const PIECE_BYTES = 16 * PACKET_BYTES;
const PIECES_AT_ONCE = 4;

export function stat(server: Server, path: string): Promise<Stats | undefined> {
  return server.sendUnless<Stats>([STATUS.missing], path, (channel, at, done) => channel.stat(at, done));
}

export async function remove(server: Server, path: string): Promise<void> {
  await server.sendUnless([STATUS.missing], path, (channel, at, done) => channel.unlink(at, done));
}

export function closeHandle(server: Server, path: string, handle: Buffer): Promise<void> {
  return server.send(path, (channel, _at, done) => channel.close(handle, done));
}

export async function makeFolderOf(server: Server, path: string): Promise<void> {
  const folder = server.root + posix.dirname(path.slice(server.root.length));
  if (folder === path || (await stat(server, folder))) return;
  await makeFolderOf(server, folder);
  try {
    await server.send(folder, (channel, at, done) => channel.mkdir(at, done));
  } catch (error) {
    // Another load may have made it meanwhile.
    if (!(await stat(server, folder))) throw error;
  }
}

export async function openInput(server: Server, path: string): Promise<InputFile | undefined> {
  const found = await server.sendUnless<Buffer>([STATUS.missing], path, (channel, at, done) =>
    channel.open(at, "r", done),
  );
  if (!found) return undefined;
  const handle = found;
  const fstat = (): Promise<Stats> => server.send(path, (channel, _at, done) => channel.fstat(handle, done));
  // Nothing that was read can be lost by failing to close.
  const close = (): Promise<void> => closeHandle(server, path, handle).catch(() => undefined);
  const opened = await fstat();
  if (opened.isDirectory()) {
    await close();
    throw notAFile(path);
  }

  /** A server may give less than it is asked for. */
  async function fill(packet: Buffer, offset: number): Promise<void> {
    for (let at = 0; at < packet.length; ) {
      const given = await server.send<number>(path, (channel, _at, done) =>
        channel.read(handle, packet, at, packet.length - at, offset + at, done),
      );
      if (!given) throw changedWhileRead(path);
      at += given;
    }
  }

  async function readAt(offset: number, length: number): Promise<Uint8Array> {
    const bytes = Buffer.allocUnsafe(length);
    const window = new RequestWindow(PACKETS_AT_ONCE);
    for (let at = 0; at < length; at += PACKET_BYTES) {
      server.signal.throwIfAborted();
      await window.add(fill(bytes.subarray(at, at + PACKET_BYTES), offset + at));
    }
    await window.finished();
    return bytes;
  }

  async function checkUnchanged(): Promise<void> {
    const now = await fstat();
    if (now.size !== opened.size || now.mtime !== opened.mtime) throw changedWhileRead(path);
  }

  return {
    path,
    bytes: opened.size,
    async *stream() {
      yield* readAhead(opened.size, PIECE_BYTES, PIECES_AT_ONCE, readAt);
      await checkUnchanged();
    },
    async read(offset, length) {
      const bytes = await readAt(offset, Math.max(0, Math.min(length, opened.size - offset)));
      await checkUnchanged();
      return bytes;
    },
    close,
  };
}

/** The draft is a hidden file in the same folder, so that a rename can put it in place. */
export async function createDraft(server: Server, path: string): Promise<DraftFile> {
  const before = await stat(server, path);
  if (before?.isDirectory()) throw notAFile(path);
  if (!before) await makeFolderOf(server, path);
  const draftPath = hiddenBeside(path, `${randomUUID()}.part`);
  const attributes = before?.mode ? { mode: before.mode & 0o777 } : {};
  const handle = await server.send<Buffer>(draftPath, (channel, at, done) => channel.open(at, "w", attributes, done));
  const window = new RequestWindow(PACKETS_AT_ONCE);
  let size = 0;
  let state: "open" | "closed" | "committed" = "open";

  return {
    async write(bytes) {
      const whole = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      for (let at = 0; at < whole.length; at += PACKET_BYTES) {
        server.signal.throwIfAborted();
        const packet = whole.subarray(at, at + PACKET_BYTES);
        const offset = size;
        size += packet.length;
        await window.add(
          server.send(path, (channel, _at, done) => channel.write(handle, packet, 0, packet.length, offset, done)),
        );
      }
    },
    async commit() {
      await window.finished();
      await server.sendUnless([STATUS.unsupported], path, (channel, _at, done) =>
        channel.ext_openssh_fsync(handle, done),
      );
      state = "closed";
      await closeHandle(server, path, handle);
      await rename(server, draftPath, path);
      state = "committed";
    },
    async close() {
      if (state === "committed") return;
      await window.settled();
      if (state === "open") await closeHandle(server, path, handle).catch(() => undefined);
      await remove(server, draftPath);
    },
  };
}

async function rename(server: Server, from: string, to: string): Promise<void> {
  const source = from.slice(server.root.length);
  try {
    return await server.send(to, (channel, at, done) => channel.ext_openssh_rename(source, at, done));
  } catch (error) {
    if (statusOf(error) !== STATUS.unsupported && statusOf(error) !== STATUS.denied) throw error;
  }
  try {
    await server.send(to, (channel, at, done) => channel.rename(source, at, done));
  } catch (error) {
    if (statusOf(error) !== STATUS.failure || !(await stat(server, to))) throw error;
    // Deleting it first would lose the file if the connection were then cut.
    throw new Refusal("conflict", `${to} exists, and the server cannot replace a file in one step.`, {
      fix: "Delete the file, or write each one under a new name.",
    });
  }
}
