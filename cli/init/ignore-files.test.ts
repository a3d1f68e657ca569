import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchFolder } from "../../definitions/load/scratch-folder.fixture.ts";
import { IGNORED, withPatterns } from "./ignore-files.ts";

test("Git ignores settings and keys in any folder, and keeps the project's own exceptions", async () => {
  const own = "!.env.example\r\nnode_modules/\r\n";
  const text = withPatterns(own, IGNORED[".gitignore"]);
  expect(withPatterns(text, IGNORED[".gitignore"])).toBe(text);
  const secret = [".env", ".env.production", "api.env", ".npmrc", "a/b/.env", "certs/client.key", "keys/id_ed25519"];
  const wanted = [".env.example", "vendor/tidegate-1.0.0.tgz", "definitions/env.ts", "definitions/key.ts"];
  const files = Object.fromEntries([...secret, ...wanted].map((path) => [path, "x"]));
  const git = execa({ cwd: scratchFolder({ ...files, ".gitignore": text }), lines: true });
  await git`git init`;
  const { stdout } = await git`git ls-files --others --exclude-standard`;
  expect(stdout.sort()).toEqual([".gitignore", ...wanted].sort());
});

test("the .dockerignore in deploy/ is the one that init writes", () => {
  const shipped = readFileSync(join(import.meta.dirname, "../../deploy/.dockerignore"), "utf8");
  expect(shipped).toBe(withPatterns("", IGNORED[".dockerignore"]));
});
