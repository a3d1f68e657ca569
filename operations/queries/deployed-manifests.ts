import { manifestOf } from "../../rules/deploy/deployment.ts";
import type { Manifest } from "../../rules/manifest.ts";
import { withDatabase } from "../../store/connect.ts";
import { readCatalog } from "../../store/declarations.ts";

/** By project. It migrates nothing, so `doctor` may call it. */
export async function deployedManifests(databaseUrl: string): Promise<Map<string, Manifest>> {
  const { catalog } = await withDatabase(databaseUrl, readCatalog);
  return new Map([...catalog.projects].map(([name, { deployment }]) => [name, manifestOf(deployment)]));
}
