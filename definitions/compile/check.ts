import { join } from "node:path";
import type { Manifest } from "../../rules/manifest.ts";
import { checkManifest } from "../check-manifest.ts";
import { placeOf, type Site } from "../site.ts";
import type { Compilation } from "./compilation.ts";

/** Adds the faults that only show in the whole manifest, each at the line of its declaration. */
export function checkCompiled(
  manifest: Manifest,
  siteOf: (kind: string, name: string) => Site | undefined,
  compilation: Compilation,
): void {
  for (const { kind, name, message } of checkManifest(manifest)) {
    const trigger = kind === "trigger" ? compilation.triggerSites.get(name) : undefined;
    if (trigger?.sound === false) continue;
    const site = trigger?.site ?? siteOf(kind, name);
    compilation.fault(site ? placeOf(site) : { file: join(compilation.root, "definitions"), line: 1 }, message);
  }
}
