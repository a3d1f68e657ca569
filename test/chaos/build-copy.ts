// A build of its own, which no other build can disturb, and from which a guard can be cut.
import { copyFile, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { PREBUILT_BUNDLE, workflowBundle } from "../../temporal/workflow-bundle.ts";

const root = join(import.meta.dirname, "../..");

export const GUARDS = {
  /** A repeated Idempotency-Key makes no second occurrence. */
  receipts: { file: "operations/runtime/idempotency.js", find: "if (!given)", put: "if (true)" },
  /** An input that has not come is not met. */
  inputs: { file: "rules/triggers/judge.js", find: 'if (verdict.standing === "met")', put: "if (true)" },
  /** Only the worker that was last handed a node can record it. */
  lease: { file: "rules/nodes/attempt.js", find: " && record.lease === lease", put: "" },
  /** A signal that was lost is sent again. */
  sweep: { file: "operations/maintenance/sweep.js", find: "wakeGroup(services, trigger)", put: "" },
};

export type Guard = keyof typeof GUARDS;

/** Returns the path of the command line's entry. */
export async function buildCopy(folder: string, without?: Guard): Promise<string> {
  const dist = join(folder, "dist");
  await mkdir(join(dist, "workflows"), { recursive: true });
  await Promise.all([
    execa({ cwd: root, preferLocal: true })`tsc --project tsconfig.build.json --outDir ${dist} --declaration false`,
    workflowBundle().then(({ code }) => writeFile(join(dist, PREBUILT_BUNDLE), code)),
    copyFile(join(root, "package.json"), join(folder, "package.json")),
    symlink(join(root, "node_modules"), join(folder, "node_modules")),
  ]);
  if (without) {
    const { file, find, put } = GUARDS[without];
    const parts = (await readFile(join(dist, file), "utf8")).split(find);
    if (parts.length !== 2) throw new Error(`${file} no longer holds exactly one "${find}". Update GUARDS.`);
    await writeFile(join(dist, file), parts.join(put));
  }
  return join(dist, "cli/main.js");
}
