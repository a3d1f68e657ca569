import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Where the build puts the bundle, under dist/. */
export const PREBUILT_BUNDLE = "workflows/bundle.js";

const root = join(import.meta.dirname, "..");

/** The workflows, compiled for Temporal's sandbox. The package ships them so; a checkout bundles once per change. */
export async function workflowBundle(): Promise<{ code: string }> {
  const path = import.meta.filename.endsWith(".ts") ? await bundleFromSource() : join(root, PREBUILT_BUNDLE);
  return { code: await readFile(path, "utf8") };
}

async function bundleFromSource(): Promise<string> {
  const path = join(root, "node_modules/.cache/tidegate", `workflows-${await hashOfSources()}.js`);
  if (existsSync(path)) return path;

  const { bundleWorkflowCode, DefaultLogger } = await import("@temporalio/worker");
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(root, "workflows/index.ts"),
    logger: new DefaultLogger("ERROR"),
  });
  // Renamed into place, since another worker may be starting at the same time.
  const unfinished = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(unfinished, code);
  await rename(unfinished, path);
  return path;
}

/** Covers all that a workflow may import: its own folder, the rules, and the locked SDK. */
async function hashOfSources(): Promise<string> {
  const hash = createHash("sha256").update(await readFile(join(root, "package-lock.json")));
  for (const folder of ["workflows", "rules"]) {
    const files = await readdir(join(root, folder), { recursive: true });
    for (const file of files.filter((name) => name.endsWith(".ts")).sort()) {
      hash.update(file).update(await readFile(join(root, folder, file)));
    }
  }
  return hash.digest("hex").slice(0, 16);
}
