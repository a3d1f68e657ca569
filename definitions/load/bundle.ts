import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, dirname, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { TraceMap } from "@jridgewell/trace-mapping";
import {
  type BuildFailure,
  build,
  type Message,
  type OnResolveArgs,
  type OnResolveResult,
  type Plugin,
  type PluginBuild,
  transform,
} from "esbuild";
import type { Sources } from "../code/modules.ts";
import { DefinitionFaults, type Fault } from "../options/faults.ts";
import { withOwnFrames } from "./own-frames.ts";
import { restoreConst } from "./restore-const.ts";
import { runningCopy } from "./running-copy.ts";
import { type Externals, sourcesOf } from "./sources.ts";

export interface Bundle {
  /** A function that runs the project's own code and lists each entry's exports, or else a module that exports them. */
  code: string;
  /** The statements that the function needs in scope. `undefined` for a module. */
  imports: string[] | undefined;
  map: TraceMap;
  sources: Sources;
  /** Whether it imports an installed package besides zod. Such a package may itself import Tidegate. */
  usesPackages: boolean;
}

const OWN_FOLDER = dirname(fileURLToPath(import.meta.url));
const TYPESCRIPT = /\.[cm]?ts$/;

/** `packagesFrom` is a second folder from which to look for packages. Throws `DefinitionFaults`. */
export async function bundleProject(root: string, entries: string[], packagesFrom: string): Promise<Bundle> {
  const imports = entries.map((file, index) => `import * as m${index} from ${JSON.stringify(file)};`);
  const contents = `${imports.join("\n")}\nexport default [${entries.map((_, index) => `m${index}`)}];`;
  const requireBase = JSON.stringify(resolve(root, "tidegate.config.ts"));
  const externals: Externals = new Map();
  try {
    const { outputFiles, metafile } = await build({
      stdin: { contents, resolveDir: root },
      absWorkingDir: root,
      outfile: "project.mjs",
      bundle: true,
      write: false,
      metafile: true,
      sourcemap: "external",
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      // The code does not run as a module.
      supported: { "import-meta": false },
      // Resolve packages as Node does, and drop nothing.
      conditions: [],
      mainFields: ["main"],
      treeShaking: false,
      ignoreAnnotations: true,
      logLevel: "silent",
      banner: { js: `const require = process.getBuiltinModule("node:module").createRequire(${requireBase});` },
      plugins: [runningCopy, installedPackages(root, packagesFrom, externals), ownLocation],
    });
    const text = (suffix: string): string => outputFiles.find(({ path }) => path.endsWith(suffix))?.text ?? "";
    const map = new TraceMap(text(".map"));
    const code = restoreConst(text(".mjs"), map);
    const split = withOwnFrames(code, map);
    const sources = sourcesOf(root, metafile, map, externals);
    const usesPackages = Object.values(metafile.outputs)
      .flatMap((output) => output.imports)
      .some(({ path }) => path.startsWith("file:") && !path.includes("/node_modules/zod/"));
    return { code: split?.body ?? code, imports: split?.imports, map, sources, usesPackages };
  } catch (error) {
    if (error instanceof Error && "errors" in error)
      throw new DefinitionFaults((error as BuildFailure).errors.map(faultOf));
    throw error;
  }
}

function faultOf({ text, location }: Message): Fault {
  const missing = /^Could not resolve "([^"]+)"/.exec(text)?.[1];
  const fix = missing?.startsWith(".") ? "Check the path." : "Install the package, or check its name.";
  const cause = text.replace('"tidegate:tidegate', '"tidegate');
  return {
    file: location?.file ?? "definitions",
    line: location?.line ?? 1,
    message: missing ? `cannot find "${missing}". ${fix}` : `${cause}.`,
  };
}

/** Leaves packages for Node to load, by absolute path. Path aliases and TypeScript workspaces are bundled. */
function installedPackages(root: string, packagesFrom: string, externals: Externals): Plugin {
  const find = async (
    bundler: PluginBuild,
    { path, kind, resolveDir }: OnResolveArgs,
  ): Promise<OnResolveResult | undefined> => {
    const folders = [resolveDir, packagesFrom, ...(/^zod(\/|$)/.test(path) ? [OWN_FOLDER] : [])];
    for (const folder of folders) {
      const found = await bundler.resolve(path, { kind, resolveDir: folder, pluginData: "plain" });
      if (found.errors.length > 0) continue;
      const installed = found.path.includes(`${sep}node_modules${sep}`) || !found.path.startsWith(root + sep);
      if (!installed || TYPESCRIPT.test(found.path) || found.path.endsWith(".json")) {
        // A copy of a project at another commit has its own copy of the workspace's code.
        const copied = resolve(root, relative(packagesFrom, found.path));
        return { path: folder === packagesFrom && existsSync(copied) ? copied : found.path };
      }
      return { path: kind.startsWith("require") ? found.path : pathToFileURL(found.path).href, external: true };
    }
    return undefined;
  };
  return {
    name: "installed-packages",
    setup(bundler) {
      const answers = new Map<string, Promise<OnResolveResult | undefined>>();
      bundler.onResolve({ filter: /^[^./]/ }, async (request) => {
        if (request.pluginData === "plain" || isBuiltin(request.path)) return undefined;
        const key = `${request.kind}\n${request.resolveDir}\n${request.path}`;
        if (!answers.has(key)) answers.set(key, find(bundler, request));
        const answer = await answers.get(key);
        if (answer?.external && answer.path) {
          const file = answer.path.startsWith("file:") ? fileURLToPath(answer.path) : answer.path;
          externals.set(request.importer, (externals.get(request.importer) ?? new Map()).set(request.path, file));
        }
        return answer;
      });
    },
  };
}

/** Lets each module go on knowing where it is, though it runs from a bundle. */
const ownLocation: Plugin = {
  name: "own-location",
  setup(bundler) {
    bundler.onLoad({ filter: /\.[cm]?[jt]s$/, namespace: "file" }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      if (!/import\.meta|__dirname|__filename/.test(source)) return undefined;
      const [file, folder] = [JSON.stringify(path), JSON.stringify(dirname(path))];
      const meta = `{ "url": ${JSON.stringify(pathToFileURL(path).href)}, "filename": ${file}, "dirname": ${folder} }`;
      const define = { "import.meta": meta, __filename: file, __dirname: folder };
      const loader = TYPESCRIPT.test(path) ? "ts" : "js";
      // On a syntax error the bundler reads the file itself, and reports it with the others.
      return transform(source, { loader, define, sourcefile: basename(path), sourcemap: "inline" }).then(
        ({ code }) => ({ contents: code, loader: "js" as const }),
        () => undefined,
      );
    });
  },
};
