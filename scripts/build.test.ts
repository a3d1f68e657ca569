import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

// Tests run the source, and users run what the compiler makes of it. It once turned `{ Bucket: name }` into
// `{ _a: name }`, which broke S3 in the package alone. For our target it needs no variable of its own.
test("the compiler brings no variables of its own into the package", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "build-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const run = execa({ cwd: join(import.meta.dirname, ".."), preferLocal: true });
  await run`tsc --project tsconfig.build.json --declaration false --outDir ${cwd}`;
  const files = (await readdir(cwd, { recursive: true })).filter((file) => file.endsWith(".js"));
  const texts = await Promise.all(files.map((file) => readFile(join(cwd, file), "utf8")));
  expect(files).toContain("builtins/storages/s3/bucket.js");
  expect(files.filter((_file, index) => /^\s*var _[a-z]\b/m.test(texts[index]))).toEqual([]);
});
