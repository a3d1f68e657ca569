// Installs what a checkout lacks. Plain JavaScript, because it runs before node_modules exists.
// Usage: node scripts/setup.mjs [temporal] [test-programs]
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");

/** @returns {Record<string, { version?: string, optional?: boolean }>} */
function packagesIn(/** @type {string} */ lockfile) {
  const path = join(root, lockfile);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {};
}

/** @returns {boolean} */
function dependenciesAreCurrent() {
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, wanted]) => path === "" || (installed[path] ? installed[path].version === wanted.version : wanted.optional),
  );
}

try {
  if (!dependenciesAreCurrent()) {
    console.error("Installing the npm dependencies");
    // No dependency needs its install script, and our own `prepare` would build too early.
    const flags = ["--include=dev", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"];
    execFileSync("npm", ["install", ...flags], { cwd: root, stdio: ["ignore", 2, 2] });
  }
  const { register } = await import("tsx/esm/api");
  register();
  if (process.argv.includes("temporal")) await (await import("./setup/temporal.ts")).installTemporal();
  if (process.argv.includes("test-programs")) await (await import("./setup/test-programs.ts")).installTestPrograms();
} catch (error) {
  const { message, fix } = /** @type {Error & { fix?: string }} */ (error);
  console.error(`Set-up failed: ${message}${fix ? `\n${fix}` : ""}`);
  process.exitCode = 1;
}
