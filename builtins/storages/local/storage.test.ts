import { appendFile, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { storageConformance } from "../../../testing.ts";
import { localDisk } from "./storage.ts";

const folder = await mkdtemp(join(tmpdir(), "local-storage-"));
afterAll(() => rm(folder, { recursive: true }));

for (const { name, run } of storageConformance({ storage: localDisk(), folder })) test(name, run);

test("a file that grows while it is read is refused", async () => {
  const path = join(folder, "growing.csv");
  await writeFile(path, "id\n1\n");
  const file = await (await localDisk().connect({ directory: folder })).open(path);
  await appendFile(path, "2");
  await expect(buffer(file.stream())).rejects.toThrow("changed while it was read");
  await file.close();
});

test.each(["s3://b/k.csv", "S3:/b/k.csv", "/base/https://h/a.csv", "me@host:a.csv", "file:///a.csv", "~/a.csv"])(
  "%s is not a path on the disk",
  (path) => expect(localDisk().pathFault(path)).toBeDefined(),
);

test.each(["../a b/10:00.csv", "/data/2027-03-01T10:00/a.csv", "team@2027/a.csv", "~a.csv"])("%s is one", (path) =>
  expect(localDisk().pathFault(path)).toBeUndefined(),
);
