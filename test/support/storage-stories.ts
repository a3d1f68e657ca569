// What must hold on each storage that is on another machine.
import { randomBytes, randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import type { SyncSettings } from "../../builtins/nodes/sync/declare.ts";
import { readSecret, type Storage, type StorageSession } from "../../extend.ts";
import { type FileArrivedOptions, fileArrived } from "../../index.ts";
import { storageConformance } from "../../testing.ts";
import { sync } from "./data-nodes.ts";

/** Sets a new variable, and gives its name. */
export function variableWith(value: string): string {
  const name = `TEST_${randomUUID().replaceAll("-", "")}`;
  process.env[name] = value;
  return name;
}

const context = { directory: process.cwd(), signal: new AbortController().signal, secret: readSecret };

export async function sessionOn(storage: Storage): Promise<StorageSession> {
  const session = await storage.connect(context);
  onTestFinished(() => session.close?.());
  return session;
}

export async function put(session: StorageSession, path: string, content: string | Buffer): Promise<void> {
  const draft = await session.create(session.locate(path));
  try {
    await draft.write(Buffer.from(content));
    await draft.commit();
  } finally {
    await draft.close();
  }
}

export async function get(session: StorageSession, path: string): Promise<Buffer | undefined> {
  const file = await session.open(session.locate(path));
  return file && buffer(file.stream()).finally(() => file.close());
}

async function namesIn(session: StorageSession, folder: string): Promise<string[]> {
  const names: string[] = [];
  for await (const { name } of session.list?.(`${session.locate(folder)}/`, "") ?? []) names.push(name);
  return names;
}

/** About `kibibytes` of CSV that does not compress, with a row for each. */
export function bulkyCsv(kibibytes: number): string {
  const rows = Array.from({ length: kibibytes }, (_, id) => `${id},x${randomBytes(508).toString("hex")}\n`);
  return `id,note\n${rows.join("")}`;
}

export function arrived(options: Omit<FileArrivedOptions, "path">, path: string): Promise<unknown> {
  return fileArrived({ ...options, path: () => path })(context as never);
}

export function testStorage(storage: Storage): void {
  for (const { name, run } of storageConformance({ storage, folder: "scratch" })) test(name, run);

  test("gzipped files are read by a pattern, and published as one", async () => {
    const session = await sessionOn(storage);
    await put(session, "in/day=2/orders.csv.gz", gzipSync("name,id\nBo,2\nbroken\n"));
    await put(session, "in/day=1/orders.csv.gz", gzipSync("id,name\n1,Ann\n"));
    const { output, services } = await sync({
      from: { csv: "in/day=*/orders*.csv.gz", storage },
      to: { jsonLines: "out/orders.jsonl.gz", storage, mode: "replace" },
      tolerance: { rows: 1 },
    });
    expect(output).toMatchObject({ written: 2, dirty: 1 });
    expect(services.dirtyRows).toMatchObject([{ line: 3, reason: expect.stringMatching(/^day=2\/orders.csv.gz: /) }]);
    const published = gunzipSync((await get(session, "out/orders.jsonl.gz")) ?? "").toString();
    expect(published).toBe('{"id":"1","name":"Ann"}\n{"name":"Bo","id":"2"}\n');
  });

  test("Parquet and workbooks, which are read in ranges, go there and back", async () => {
    const session = await sessionOn(storage);
    const text = bulkyCsv(200);
    await put(session, "typed/in.csv.gz", gzipSync(text));
    const ends = [
      { csv: "typed/in.csv.gz" },
      { parquet: "typed/a.parquet" },
      { xlsx: "typed/a.xlsx" },
      { csv: "typed/out.csv" },
    ];
    const steps = ends
      .slice(1)
      .map((to, at) => ({ from: { ...ends[at], storage }, to: { ...to, storage, mode: "replace" } }));
    for (const step of steps) expect((await sync(step as SyncSettings)).error).toBeUndefined();
    expect(String(await get(session, "typed/out.csv")) === text).toBe(true);
  });

  test("appends at once all keep their rows, and an upsert leaves nothing hidden behind", async () => {
    const session = await sessionOn(storage);
    await put(session, "row.csv", "id,name\n1,Ann\n");
    const [from, file] = [
      { csv: "row.csv", storage },
      { csv: "log/all.csv", storage },
    ];
    const appends = ["2027-03-01", "2027-03-02"].map((day) => sync({ from, to: { ...file, mode: "append" } }, { day }));
    expect((await Promise.all(appends)).map(({ error }) => error)).toEqual([undefined, undefined]);
    expect(String(await get(session, "log/all.csv"))).toBe("id,name\n1,Ann\n1,Ann\n");
    expect((await sync({ from, to: { ...file, mode: "upsert", key: ["id"] } })).error).toBeUndefined();
    expect(String(await get(session, "log/all.csv"))).toBe("id,name\n1,Ann\n");
    expect(await namesIn(session, "log")).toEqual(["all.csv"]);
  });

  test("a load that is stopped leaves the file as it was, and neither a draft nor a lock", async () => {
    const session = await sessionOn(storage);
    await put(session, "bulky.csv", bulkyCsv(300));
    await put(session, "stopped/all.csv", "id,note\n");
    const stop = new AbortController();
    function stopAtRow200({ id }: Record<string, unknown>): boolean {
      if (id === "200") stop.abort(new Error("Stopped"));
      return true;
    }
    const to = { csv: "stopped/all.csv", storage, mode: "append" } as const;
    const from = { csv: "bulky.csv", storage };
    const { output } = await sync({ from, steps: (rows) => rows.filter(stopAtRow200), to }, { signal: stop.signal });
    expect(output).toBeUndefined();
    await expect.poll(() => namesIn(session, "stopped")).toEqual(["all.csv"]);
    expect(String(await get(session, "stopped/all.csv"))).toBe("id,note\n");
  });

  test("fileArrived waits for a marker, and gives a path that a sync can read", async () => {
    const session = await sessionOn(storage);
    const options = { storage, marker: (path: string) => `${path}.done` };
    await put(session, "drop/a.csv", "id\n1\n");
    expect(await arrived(options, "drop/a.csv")).toBeUndefined();
    await put(session, "drop/a.csv.done", "");
    const found = (await arrived(options, "drop/a.csv")) as { path: string };
    expect(found).toMatchObject({ path: session.locate("drop/a.csv"), bytes: 5 });
    const to = { csv: "drop/b.csv", storage, mode: "replace" } as const;
    expect((await sync({ from: { csv: found.path, storage }, to })).output).toMatchObject({ written: 1 });
    expect(await arrived({ storage, stableFor: "1h" }, "drop/a.csv")).toBeUndefined();
    expect(await arrived({ storage, marker: (path) => `${path}/a.csv.done`, stableFor: "0s" }, "drop")).toBeDefined();
  });
}
