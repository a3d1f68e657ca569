import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { readSecret } from "../../activities/nodes/secrets.ts";
import type { Storage, StorageSession } from "../storage.ts";
import { type ConformanceCase, within } from "./case.ts";

const WAIT_MS = 5000;
const HELD_MS = 100;

/** A storage to check, with a server behind it if it needs one. */
export interface StorageUnderTest {
  storage: Storage;
  /** A scratch folder on it, in full. The checks leave files there. */
  folder: string;
}

/** `other` connects a second session, as another worker would have. */
type Check = (
  session: StorageSession,
  path: string,
  other: (signal?: AbortSignal) => Promise<StorageSession>,
) => Promise<void>;

/**
 * The checks that a storage must pass.
 *
 * @example
 * ```ts
 * for (const { name, run } of storageConformance({ storage: bucket({ urlFrom: "TEST_URL" }), folder: "scratch" })) {
 *   test(name, run);
 * }
 * ```
 */
export function storageConformance({ storage, folder }: StorageUnderTest): ConformanceCase[] {
  async function run(check: Check): Promise<void> {
    const sessions: StorageSession[] = [];
    async function connect(signal = new AbortController().signal): Promise<StorageSession> {
      const session = await storage.connect({ directory: process.cwd(), signal, secret: readSecret });
      sessions.push(session);
      return session;
    }
    try {
      const session = await connect();
      await check(session, session.locate(`${folder}/${randomUUID()}/new folder/.größe 100%.csv`), connect);
    } finally {
      for (const session of sessions) await session.close?.();
    }
  }
  return Object.entries(CHECKS).map(([name, check]) => ({ name, run: () => run(check) }));
}

const CHECKS: Record<string, Check> = {
  async "tells a missing file from trouble, and leaves a full path as it is"(session, path) {
    assert.equal(session.locate(path), path);
    assert.equal(await session.stat(path), undefined);
    assert.equal(await session.open(path), undefined);
    await session.remove(path);
  },

  async "gives back the bytes that were written, whole and in ranges"(session, path) {
    const bytes = randomBytes(300_000);
    await put(session, path, bytes.subarray(0, 1), bytes.subarray(1));
    const info = await session.stat(path);
    assert.equal(info?.bytes, bytes.length);
    assert.ok(Math.abs(info.modifiedAt.getTime() - Date.now()) < 600_000, "modifiedAt is not the time of writing.");
    const file = await session.open(path);
    assert.equal(file?.bytes, bytes.length);
    try {
      assert.ok(bytes.equals(await buffer(file.stream())), "The stream gave other bytes.");
      assert.ok(bytes.subarray(70_000, 70_010).equals(await file.read(70_000, 10)), "A range gave other bytes.");
      assert.ok(bytes.subarray(-4).equals(await file.read(bytes.length - 4, 100)), "The last range gave other bytes.");
      assert.ok(bytes.equals(await buffer(file.stream())), "A second stream gave other bytes.");
    } finally {
      await file.close();
    }
  },

  async "keeps files apart whose names a URL would confuse"(session, path) {
    const endings = ["#1", "#2", "?1", "?2", " 1", "%201", "+1"];
    for (const ending of endings) await put(session, path + ending, ending);
    for (const ending of endings) assert.equal(await get(session, path + ending), ending, "Another name overwrote it.");
  },

  async "says the same of a file for as long as it is unchanged"(session, path) {
    await put(session, path, "text");
    const first = await session.stat(path);
    await sleep(HELD_MS);
    assert.deepEqual(await session.stat(path), first, "fileArrived would take the file for one that is still growing.");
  },

  async "keeps an empty file, and removes one"(session, path) {
    await put(session, path);
    assert.equal(await get(session, path), "");
    await session.remove(path);
    assert.equal(await session.stat(path), undefined);
  },

  async "shows nothing of a draft before it is committed, or if it never is"(session, path, other) {
    const reader = await other();
    for (const before of [undefined, "old"]) {
      if (before) await put(session, path, before);
      const draft = await session.create(path);
      await draft.write(randomBytes(300_000));
      assert.equal(await get(reader, path), before);
      await draft.close();
      assert.equal(await get(reader, path), before);
    }
    await put(session, path, "new");
    assert.equal(await get(reader, path), "new");
  },

  async "never gives a reader another version than it opened"(session, path, other) {
    await put(session, path, "old version");
    const file = await session.open(path);
    assert.ok(file);
    await put(await other(), path, "NEW VERSION");
    const unlessThrown = (read: Promise<Uint8Array>): Promise<string> =>
      read.then(
        (bytes) => Buffer.from(bytes).toString(),
        () => "old version",
      );
    const results = [await unlessThrown(file.read(0, 11)), await unlessThrown(buffer(file.stream()))];
    await file.close();
    assert.deepEqual(results, ["old version", "old version"]);
  },

  async "lists a folder's own files and folders, if it lists"(session, path) {
    async function listed(folder: string): Promise<string[]> {
      const names: string[] = [];
      for await (const { name, isFolder } of session.list?.(folder, "a") ?? []) {
        if (name.startsWith("a")) names.push(isFolder ? `${name}/` : name);
      }
      return names.sort();
    }
    if (!session.list) return;
    assert.deepEqual(await listed(`${path}/`), []);
    for (const name of ["a ü+&.csv", "a/1.csv", "a/2.csv", "b.csv"]) await put(session, `${path}/${name}`, "text");
    assert.deepEqual(await listed(`${path}/`), ["a ü+&.csv", "a/"]);
  },

  async "continues a copy and leaves the original alone, if it makes copies"(session, path) {
    await put(session, path, "old");
    const draft = await session.createCopy?.(path);
    if (!draft) return;
    await draft.write(Buffer.from(" and new"));
    assert.equal(await get(session, path), "old");
    await draft.commit();
    await draft.close();
    assert.equal(await get(session, path), "old and new");
  },

  async "lets one load hold a file's lock, and a stopped one give up, if it has locks"(session, path, other) {
    const held = await session.lock?.(path);
    if (!held) return;
    const stop = new AbortController();
    const stopped = (await other(stop.signal)).lock?.(path);
    const next = (await other()).lock?.(path);
    assert.ok(stopped && next);
    assert.equal(await Promise.race([stopped, next, sleep(HELD_MS, "waits")]), "waits", "Two loads held the lock.");
    stop.abort();
    await within(WAIT_MS, "A stopped node went on waiting for the lock.", assert.rejects(stopped));
    await held.check();
    await held.release();
    await (await within(WAIT_MS, "A released lock was not handed on.", next)).release();
  },
};

async function put(session: StorageSession, path: string, ...pieces: (string | Uint8Array)[]): Promise<void> {
  const draft = await session.create(path);
  try {
    for (const piece of pieces) await draft.write(Buffer.from(piece));
    await draft.commit();
  } finally {
    await draft.close();
  }
}

async function get(session: StorageSession, path: string): Promise<string | undefined> {
  const file = await session.open(path);
  try {
    return file && (await buffer(file.stream())).toString();
  } finally {
    await file?.close();
  }
}
