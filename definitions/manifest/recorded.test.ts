// Each release adds the manifest of its platform example, which later releases must open whole:
// RECORD_MANIFEST=VERSION npx vitest run definitions/manifest/recorded.test.ts
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { manifestSchema } from "../../rules/manifest/schema.ts";
import { loadProject } from "../load/load.ts";

const ROOT = join(import.meta.dirname, "../..");
const FOLDER = join(ROOT, "test/manifests");

const release = process.env.RECORD_MANIFEST;
if (release) {
  const { manifest } = await loadProject(join(ROOT, "examples/platform"));
  writeFileSync(join(FOLDER, `${release}.json`), `${JSON.stringify(manifest)}\n`);
}

test.each(readdirSync(FOLDER))("the manifest %s opens with nothing lost or added", (file) => {
  const recorded = JSON.parse(readFileSync(join(FOLDER, file), "utf8"));
  expect(manifestSchema.parse(recorded)).toEqual(recorded);
});
