// Declarations must be made by the copy of Tidegate that is running, whichever copy a project or its packages have
// installed: a task or a refusal from another copy would fail every `instanceof`.
import { register } from "node:module";
import type { Plugin } from "esbuild";
// biome-ignore lint/style/noRestrictedImports: code that imports "tidegate/extend" is handed its public names.
import * as extend from "../../extend.ts";
// biome-ignore lint/style/noRestrictedImports: code that imports "tidegate" is handed its public names.
import * as tidegate from "../../index.ts";
import * as dbt from "../../subpaths/dbt.ts";
import * as duckdb from "../../subpaths/duckdb.ts";
import * as s3 from "../../subpaths/s3.ts";
import * as sftp from "../../subpaths/sftp.ts";

const ENTRY_POINTS: Record<string, object> = {
  tidegate,
  "tidegate/extend": extend,
  "tidegate/dbt": dbt,
  "tidegate/duckdb": duckdb,
  "tidegate/s3": s3,
  "tidegate/sftp": sftp,
};
const KEY = `tidegate ${import.meta.url}`;
Reflect.set(globalThis, Symbol.for(KEY), ENTRY_POINTS);

/** The text of a module that exports the running copy's names for an entry point. */
function forwardingModule(entryPoint: string): string {
  const names = Object.keys(ENTRY_POINTS[entryPoint] ?? {});
  return `export const { ${names} } = globalThis[Symbol.for(${JSON.stringify(KEY)})][${JSON.stringify(entryPoint)}];`;
}

const moduleUrl = (code: string): string => `data:text/javascript,${encodeURIComponent(code)}`;

/** For the project's own files, which are bundled. */
export const runningCopy: Plugin = {
  name: "running-copy",
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${Object.keys(ENTRY_POINTS).join("|")})$`) }, ({ path }) => ({
      path,
      namespace: "tidegate",
    }));
    bundler.onLoad({ filter: /^/, namespace: "tidegate" }, ({ path }) => ({ contents: forwardingModule(path) }));
  },
};

let hookRegistered = false;

/** For installed packages, which Node.js loads. A hook costs a thread, so call this only if a project has some. */
export function shareRunningCopyWithPackages(): void {
  if (hookRegistered) return;
  hookRegistered = true;
  const urls = Object.keys(ENTRY_POINTS).map((entryPoint) => [entryPoint, moduleUrl(forwardingModule(entryPoint))]);
  const hook = `const urls = new Map(${JSON.stringify(urls)});
    export const resolve = (name, context, next) =>
      urls.has(name) ? { url: urls.get(name), shortCircuit: true } : next(name, context);`;
  register(moduleUrl(hook));
}
