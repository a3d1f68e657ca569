// The checks of `doctor` that need the project's code.
import { missingInWords } from "../activities/nodes/missing-variables.ts";
import { ProjectProcesses } from "../activities/processes/project-processes.ts";
import { isProject } from "../definitions/load/load.ts";
import { messageOf } from "../definitions/options/faults.ts";
import type { Check } from "../operations/maintenance/doctor.ts";
import { logToStderr } from "../operations/runtime/log.ts";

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
  return checkVariables(code);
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
