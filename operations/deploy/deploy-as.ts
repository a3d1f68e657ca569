import { manifestSchema } from "../../rules/manifest/schema.ts";
import { Refusal } from "../../rules/refusal.ts";
import { RIGHTS } from "../access/caller.ts";
import { type Scope, seeing } from "../access/scope.ts";
import { type Deployed, deploy } from "./deploy.ts";
import { redactDeployed, redactRefusal } from "./redact-deploy.ts";

const FAULTS_SHOWN = 20;

/** Deploys a manifest that came from outside, within the limits of whoever sent it. */
export async function deployAs(
  scope: Scope,
  {
    manifest: given,
    commit,
    preview,
    changeEnvironment,
  }: {
    manifest: unknown;
    commit?: string | null | undefined;
    preview?: boolean | undefined;
    changeEnvironment?: boolean | undefined;
  },
  isDev: boolean,
): Promise<Deployed> {
  const { services, catalog, caller } = scope;
  const { data: manifest, error } = manifestSchema.safeParse(given);
  if (!manifest) {
    const faults = error.issues.map(({ path, message }) => ({ field: ["manifest", ...path].join("."), message }));
    const lines = faults.slice(0, FAULTS_SHOWN).map(({ field, message }) => `${field}: ${message}`);
    throw new Refusal("invalid", `That is not a manifest that this server reads:\n${lines.join("\n")}`, {
      field: faults[0]?.field,
      fix: "Deploy with `tidegate deploy`, of the same version as the server.",
    });
  }
  if (!caller.mayEnter(manifest.project)) {
    const permits = caller.principal.permits.filter(({ role }) => RIGHTS[role].includes("deploy"));
    throw new Refusal("forbidden", `${caller.title} may not deploy project "${manifest.project}".`, {
      fix: `Its deploys are limited to ${[...new Set(permits.flatMap(({ projects }) => projects))].join(", ")}.`,
    });
  }
  // A deploy to a `dev` stack that has its schedules off leaves them off.
  const schedules = !isDev || (catalog.projects.get(manifest.project)?.deployment.firing ?? true);
  const may = caller.hasAllOf(manifest.project) ? undefined : caller.may;
  const deployed = deploy(services, {
    manifest,
    actor: caller.name,
    commit,
    schedules,
    dryRun: preview,
    changeEnvironment,
    may,
  });
  if (!caller.seeing().limited) return deployed;
  try {
    return redactDeployed(seeing(scope), manifest, await deployed);
  } catch (error) {
    throw redactRefusal(seeing(scope), manifest, error);
  }
}
