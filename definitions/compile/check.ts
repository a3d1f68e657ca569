import { join } from "node:path";
import { checkTriggers } from "../../rules/catalog/check-triggers.ts";
import { catalogOf } from "../../rules/deploy/redeploy.ts";
import type { Manifest } from "../../rules/manifest.ts";
import { placeOf, type Site } from "../declare/site.ts";
import { checkManifest, type ManifestFault, triggerSubject } from "../manifest/check.ts";
import type { Compilation } from "./compilation.ts";

/** Adds the faults that only show in the whole manifest, each at the line of its declaration. */
export function checkCompiled(
  manifest: Manifest,
  siteOf: (kind: string, name: string) => Site | undefined,
  compilation: Compilation,
): void {
  const add = ({ kind, name, message }: ManifestFault): void => {
    const trigger = kind === "trigger" ? compilation.triggerSites.get(name) : undefined;
    if (trigger?.sound === false) return;
    const site = trigger?.site ?? siteOf(kind, name);
    compilation.fault(site ? placeOf(site) : { file: join(compilation.root, "definitions"), line: 1 }, message);
  };
  for (const fault of checkManifest(manifest)) add(fault);
  // Periods cannot be worked out from faulty declarations.
  if (compilation.faults.length > 0) return;
  const now = Date.now();
  for (const { trigger, message } of checkTriggers(catalogOf([manifest], now), manifest.project, now)) {
    add({ kind: "trigger", name: trigger, message: `${triggerSubject(trigger)}: ${message}` });
  }
}
