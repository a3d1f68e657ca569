import { chmod, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { PREBUILT_BUNDLE, workflowBundle } from "../temporal/workflow-bundle.ts";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const run = execa({ cwd: root, preferLocal: true, stdout: process.stderr, stderr: "inherit" });

async function compile(): Promise<void> {
  await run`tsc --project tsconfig.build.json`;
  await chmod(join(dist, "cli/main.js"), 0o755);
}

async function bundleWorkflows(): Promise<void> {
  await mkdir(join(dist, "workflows"), { recursive: true });
  await writeFile(join(dist, PREBUILT_BUNDLE), (await workflowBundle()).code);
}

async function buildConsole(): Promise<void> {
  await run({ env: { NODE_ENV: "production" } })`vite build console`;
}

await rm(dist, { recursive: true, force: true });
await Promise.all([compile(), bundleWorkflows(), buildConsole()]);
