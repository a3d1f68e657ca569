import { readFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import type { TraceMap } from "@jridgewell/trace-mapping";
import type { Metafile } from "esbuild";
import type { Sources } from "../code/modules.ts";

/** The installed files that were left for Node.js to load: by importing file, then by what it imports. */
export type Externals = Map<string, Map<string, string>>;

/** The files that went into a bundle, and where their imports led. */
export function sourcesOf(root: string, { inputs }: Metafile, map: TraceMap, externals: Externals): Sources {
  const isFile = (input: string): boolean => input !== "<stdin>" && !input.startsWith("tidegate:");
  const own = Object.entries(inputs).filter(([input]) => isFile(input));
  const files = own.map(([input]) => resolve(root, input));
  const texts = new Map(
    map.resolvedSources.map((source, index) => [fileOfSource(root, source), map.sourcesContent?.[index]]),
  );

  const imports = new Map<string, Map<string, string[]>>();
  for (const [input, { imports: all }] of own) {
    const importer = resolve(root, input);
    const found = new Map([...(externals.get(importer) ?? [])].map(([specifier, file]) => [specifier, [file]]));
    for (const { path, original = path, external } of all) {
      if (!external && isFile(path)) found.set(original, [resolve(root, path)]);
      if (!external || !path.startsWith(".") || !path.includes("*")) continue;
      // A computed import is reported as a pattern. It may lead to any file in the folder where that starts.
      const folder = dirname(resolve(dirname(importer), path.slice(0, path.indexOf("*") + 1))) + sep;
      found.set("", [...(found.get("") ?? []), ...files.filter((file) => file.startsWith(folder)).sort()]);
    }
    imports.set(importer, found);
  }
  return {
    files,
    textOf: (file) => texts.get(file) ?? readFileSync(file, "utf8"),
    resolve: (importer, specifier) => imports.get(importer)?.get(specifier) ?? [],
    importsOf: (importer) => [...(imports.get(importer)?.values() ?? [])].flat().sort(),
  };
}

/** A source map names its sources by URL. */
export function fileOfSource(root: string, source: string): string {
  return resolve(root, decodeURIComponent(source.replace(/%(?![\da-f]{2})/gi, "%25")));
}
