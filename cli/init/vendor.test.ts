import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { expect, test } from "vitest";
import { scratchFolder } from "../../definitions/load/scratch-folder.fixture.ts";
import { hasPortableDependency, packRunningCopy } from "./vendor.ts";

test("the library with which npm unpacks reads the tarball, long paths included", async () => {
  const deep = `dist/${"folder/".repeat(20)}a.js`;
  const cwd = scratchFolder({ "package.json": "{}", [deep]: "code" });
  const file = join(cwd, "packed.tgz");
  writeFileSync(file, await packRunningCopy(cwd));
  await extract({ file, cwd, strict: true });
  expect(["package.json", deep].map((path) => readFileSync(join(cwd, "package", path), "utf8"))).toEqual([
    "{}",
    "code",
  ]);
});

test.each([
  ["file:vendor/tidegate-0.1.0.tgz", true],
  ["git+https://example.com/tidegate.git#v1", true],
  ["file:../tidegate/tidegate-0.1.0.tgz", false],
  ["file:vendor/../../tidegate", false],
  ["git+file:///home/me/tidegate", false],
  ["/opt/tidegate", false],
  [undefined, false],
])("another machine can install %s: %s", (tidegate, portable) => {
  expect(hasPortableDependency(JSON.stringify({ dependencies: { tidegate } }))).toBe(portable);
});
