import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { encodedMap } from "@jridgewell/trace-mapping";
import { Refusal } from "../../rules/refusal.ts";
import { addCode } from "../code/task-code.ts";
import { type Compiled, compile } from "../compile/compile.ts";
import { ConfigHandle } from "../declare/config.ts";
import type { EnvironmentChoice } from "../declare/environments.ts";
import { compareText, DefinitionFaults } from "../options/faults.ts";
import { bundleProject } from "./bundle.ts";
import { type Exports, runBundle, type Snapshot } from "./evaluate.ts";
import { hideSecretsRead } from "./read-secrets.ts";

const CONFIG_FILE = "tidegate.config.ts";
const MODULE = /\.[cm]?[jt]s$/;
const NOT_LOADED = /^(\.|node_modules$|__tests__$|__mocks__$)|\.(test|spec|test-d|d)\.[cm]?[jt]s$/;

export interface LoadOptions {
  /** Another folder from which to look for packages, for a copy of a project that has none installed. */
  packagesFrom?: string;
  /** By default, the one that TIDEGATE_ENV names. */
  environment?: EnvironmentChoice | undefined;
}

export function isProject(directory: string): boolean {
  return statSync(join(directory, "definitions"), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Runs a project's modules afresh and compiles what they export. Throws `DefinitionFaults`. */
export async function loadProject(directory: string, options: LoadOptions = {}): Promise<Compiled> {
  return (await loadWithSnapshot(directory, options)).compiled;
}

export async function loadWithSnapshot(
  directory: string,
  options: LoadOptions = {},
): Promise<{ compiled: Compiled; snapshot: Snapshot }> {
  if (!isProject(directory)) {
    throw new Refusal("not-found", `${resolve(directory)} has no definitions/ folder.`, {
      fix: "Name the project's folder with --project, or start one with `tidegate init`.",
    });
  }
  const root = realpathSync(directory);
  const configured = existsSync(join(root, CONFIG_FILE));
  const entries = [...(configured ? [join(root, CONFIG_FILE)] : []), ...modulesUnder(join(root, "definitions"))];
  const packagesFrom = options.packagesFrom === undefined ? root : realpathSync(options.packagesFrom);
  const bundle = await bundleProject(root, entries, packagesFrom);
  const { modules, locator, environment, variablesRead } = await runBundle(bundle, root, options.environment);
  if (configured && !(modules[0]?.default instanceof ConfigHandle)) {
    throw new DefinitionFaults([{ file: CONFIG_FILE, line: 1, message: "it must `export default config({ … })`." }]);
  }
  const compiled = compile(modules.map(Object.values), { root });
  hideSecretsRead(compiled.manifest, variablesRead);
  if (environment) compiled.manifest.environment = { name: environment.name, values: environment.values };
  const exports = new Map(entries.map((file, index) => [file, modules[index] as Exports]));
  addCode(compiled, { root, packagesFrom, sources: bundle.sources, exports, callsTo: locator.callsTo });
  const { sources, map, ...runnable } = bundle;
  const files = [...new Set([...sources.files, ...compiled.files])].sort(compareText);
  return {
    compiled: { ...compiled, files, environments: environment?.names ?? [], variablesRead },
    snapshot: { ...runnable, root, map: encodedMap(map) },
  };
}

function modulesUnder(top: string): string[] {
  const modules: string[] = [];
  // Real paths, so that a link to a folder above ends.
  const folders = new Set([top]);
  for (const folder of folders) {
    for (const name of readdirSync(folder).filter((entry) => !NOT_LOADED.test(entry))) {
      const path = join(folder, name);
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) folders.add(realpathSync(path));
      else if (MODULE.test(name)) modules.push(path);
    }
  }
  return modules.sort(compareText);
}
