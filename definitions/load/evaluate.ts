// Runs a project's bundle, and compiles what its modules export.
import { randomUUID } from "node:crypto";
import { type EncodedSourceMap, TraceMap } from "@jridgewell/trace-mapping";
import { type Compiled, compile } from "../compile/compile.ts";
import { type ChosenEnvironment, type EnvironmentChoice, inEnvironment } from "../declare/environments.ts";
import { type Locator, placesInStack, withLocator } from "../declare/site.ts";
import { DefinitionFaults, messageOf, projectPath } from "../options/faults.ts";
import type { Bundle } from "./bundle.ts";
import { bundleLocator } from "./bundle-locator.ts";
import { shareRunningCopyWithPackages } from "./running-copy.ts";
import { watchingVariables } from "./variable-reads.ts";

export type Exports = Record<string, unknown>;
type Runnable = Omit<Bundle, "sources">;

interface Evaluated {
  modules: Exports[];
  environment: ChosenEnvironment | undefined;
  variablesRead: string[];
}

/** A project's bundled code as plain data, for another process to run, whatever has become of the files. */
export interface Snapshot extends Omit<Runnable, "map"> {
  root: string;
  map: EncodedSourceMap;
}

/** Only for running nodes: the manifest that it gives has no sources and no versions. */
export async function loadSnapshot({ root, map, ...bundle }: Snapshot): Promise<Compiled> {
  const { modules, locator } = await runBundle({ ...bundle, map: new TraceMap(map) }, root);
  // Finding each function's text is the slowest part of compiling.
  locator.sourceOf = () => "";
  return compile(modules.map(Object.values), { root, unchecked: true });
}

export async function runBundle(
  bundle: Runnable,
  root: string,
  choice?: EnvironmentChoice,
): Promise<Evaluated & { locator: ReturnType<typeof bundleLocator> }> {
  if (bundle.usesPackages) shareRunningCopyWithPackages();
  // A new name also makes it a new module to Node, which would otherwise give back the one it has.
  const scriptName = `tidegate-${randomUUID()}`;
  const locator = bundleLocator(bundle, root, scriptName);
  return { ...(await evaluate(bundle, scriptName, locator, root, choice)), locator };
}

async function evaluate(
  { code, imports }: Runnable,
  scriptName: string,
  locator: Locator,
  root: string,
  choice: EnvironmentChoice | undefined,
): Promise<Evaluated> {
  const named = `${code}\n//# sourceURL=${scriptName}`;
  // Node.js never unloads a module, so `dev` would keep the code of every save. Only the imports go in one.
  const module = imports ? `${imports.join("\n")}\nexport default (code$) => eval(code$)(); // ${scriptName}` : named;
  const url = `data:text/javascript;base64,${Buffer.from(module).toString("base64")}`;
  const run = async (): Promise<Exports[]> => {
    const { default: entries } = await import(/* @vite-ignore */ url);
    return imports ? entries(named) : entries;
  };
  try {
    const [[modules, environment], variablesRead] = await withLocator(locator, () =>
      watchingVariables(scriptName, module, () => inEnvironment(choice, run)),
    );
    return { modules, environment, variablesRead };
  } catch (error) {
    const stack = error instanceof Error ? (error.stack ?? "") : "";
    const inPackages = new Set(placesInStack(stack).map(({ file }) => file));
    const place = placesInStack(locator.mapStack(stack)).find(({ file }) => !inPackages.has(file));
    const file = place ? projectPath(root, place.file) : "definitions";
    const message = `loading stopped: ${messageOf(error).replaceAll(url, "the project")}`;
    throw new DefinitionFaults([{ file, line: place?.line ?? 1, message }]);
  }
}
