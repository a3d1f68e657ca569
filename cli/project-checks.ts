// The checks of `doctor` that need the project's code.
import { missingInWords } from "../activities/nodes/missing-variables.ts";
import { ProjectProcesses } from "../activities/processes/project-processes.ts";
import { disagreementOf } from "../definitions/diff/disagreement.ts";
import { isProject } from "../definitions/load/load.ts";
import { messageOf } from "../definitions/options/faults.ts";
import type { Check } from "../operations/maintenance/doctor.ts";
import { deployedManifests } from "../operations/queries/deployed-manifests.ts";
import { logToStderr } from "../operations/runtime/log.ts";
import { environmentInWords, variablesInWords } from "../rules/deploy/environment.ts";
import type { Refusal } from "../rules/refusal.ts";
import { requireNamedEnvironment } from "./environment.ts";

/** The project is loaded as a worker would load it. */
export async function checkProject(directory: string): Promise<Check[]> {
  if (!isProject(directory)) {
    const detail = "Not checked, as this folder holds no project.";
    return [{ name: "variables", status: "warning", detail, fix: "Run `doctor` in the project, or give --project." }];
  }
  let code: ProjectProcesses;
  try {
    code = await ProjectProcesses.open(directory, logToStderr);
  } catch (error) {
    return [{ name: "declarations", status: "failed", detail: messageOf(error), fix: "Run `tidegate check`." }];
  }
  await code.close();
  return [...checkVariables(code), ...(await checkDeclarations(code))];
}

async function checkDeclarations(code: ProjectProcesses): Promise<Check[]> {
  const { manifest, variablesRead } = code;
  const { DATABASE_URL } = process.env;
  // The check of PostgreSQL says why it cannot be read.
  const stored = DATABASE_URL ? await deployedManifests(DATABASE_URL).catch(() => undefined) : undefined;
  if (!stored) return [];
  const deployed = stored.get(manifest.project);
  const name = `${manifest.project}: environment`;
  if (!deployed) return [{ name, status: "failed", detail: "It is not deployed here.", fix: "Run `tidegate deploy`." }];
  try {
    requireNamedEnvironment(manifest);
    const disagreement = disagreementOf(deployed, code);
    if (disagreement) return [{ name, status: "failed", ...disagreement }];
  } catch (error) {
    return [{ name, status: "failed", detail: messageOf(error), fix: (error as Refusal).fix }];
  }
  if (manifest.environment && !deployed.environment) {
    return [{ name, status: "failed", detail: "It is deployed with no environment.", fix: "Run `tidegate deploy`." }];
  }
  const read = variablesRead.length > 0 ? ` Its declarations read ${variablesInWords(variablesRead)}, and agree.` : "";
  return [
    { name, status: "ok", detail: `It has ${environmentInWords(manifest.environment?.name)}, as deployed.${read}` },
  ];
}

function checkVariables({ manifest, missing }: ProjectProcesses): Check[] {
  const name = `${manifest.project}: variables`;
  const checks = missingInWords(missing).map(({ detail, fix, needs }): Check => {
    // A resource group's workers may have variables that this machine lacks.
    const isSure = missing.providerFailure || needs.some((need) => !need.isInCode && need.resourceGroup === null);
    return { name, status: isSure ? "failed" : "warning", detail, fix };
  });
  return checks.length > 0 ? checks : [{ name, status: "ok", detail: "All that the declarations name are set." }];
}
