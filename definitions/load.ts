import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../rules/refusal.ts";
import { type Compiled, compile } from "./compile.ts";
import { ConfigHandle } from "./config.ts";
import { compareText, DefinitionFaults, messageOf, projectPath } from "./faults.ts";
import { type Bundle, bundleProject } from "./load/bundle.ts";
import { bundleLocator } from "./load/bundle-locator.ts";
import { type Locator, placesInStack, withLocator } from "./site.ts";

const CONFIG_FILE = "tidegate.config.ts";
const MODULE = /\.[cm]?[jt]s$/;
const NOT_LOADED = /^(\.|node_modules$|__tests__$|__mocks__$)|\.(test|spec|test-d|d)\.[cm]?[jt]s$/;

type Exports = Record<string, unknown>;

export interface LoadOptions {
  /** Another folder from which to look for packages, for a copy of a project that has none installed. */
  packagesFrom?: string;
}

export function isProject(directory: string): boolean {
  return statSync(join(directory, "definitions"), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Runs a project's modules afresh and compiles what they export. Throws `DefinitionFaults`. */
export async function loadProject(directory: string, { packagesFrom }: LoadOptions = {}): Promise<Compiled> {
  if (!isProject(directory)) {
    throw new Refusal("not-found", `${resolve(directory)} has no definitions/ folder.`, {
      fix: "Name the project's folder with --project, or start one with `tidegate init`.",
    });
  }
  const root = realpathSync(directory);
  const configured = existsSync(join(root, CONFIG_FILE));
  const entries = [...(configured ? [join(root, CONFIG_FILE)] : []), ...modulesUnder(join(root, "definitions"))];
  const bundle = await bundleProject(root, entries, packagesFrom ?? root);
  // A new name also makes it a new module to Node, which would otherwise give back the one it has.
  const scriptName = `tidegate-${randomUUID()}`;
  const locator = bundleLocator(bundle, root, scriptName);
  const modules = await evaluate(bundle, scriptName, locator, root);
  if (configured && !(modules[0]?.default instanceof ConfigHandle)) {
    throw new DefinitionFaults([{ file: CONFIG_FILE, line: 1, message: "it must `export default config({ … })`." }]);
  }
  const compiled = compile(modules.map(Object.values), { root });
  return { ...compiled, files: [...new Set([...bundle.files, ...compiled.files])].sort(compareText) };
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

async function evaluate(
  { code, imports }: Bundle,
  scriptName: string,
  locator: Locator,
  root: string,
): Promise<Exports[]> {
  const named = `${code}\n//# sourceURL=${scriptName}`;
  // Node.js never unloads a module, so `dev` would keep the code of every save. Only the imports go in one.
  const module = imports ? `${imports.join("\n")}\nexport default (code$) => eval(code$)(); // ${scriptName}` : named;
  const url = `data:text/javascript;base64,${Buffer.from(module).toString("base64")}`;
  try {
    return await withLocator(locator, async () => {
      const { default: entries } = await import(/* @vite-ignore */ url);
      return imports ? entries(named) : entries;
    });
  } catch (error) {
    const stack = error instanceof Error ? (error.stack ?? "") : "";
    const inPackages = new Set(placesInStack(stack).map(({ file }) => file));
    const place = placesInStack(locator.mapStack(stack)).find(({ file }) => !inPackages.has(file));
    const file = place ? projectPath(root, place.file) : "definitions";
    const message = `loading stopped: ${messageOf(error).replaceAll(url, "the project")}`;
    throw new DefinitionFaults([{ file, line: place?.line ?? 1, message }]);
  }
}
