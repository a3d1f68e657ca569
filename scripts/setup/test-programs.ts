import which from "which";
import { fillCache } from "../../cli/dev/program-cache.ts";
import { Refusal } from "../../rules/refusal.ts";
import { CONDA_PROGRAMS, findProgram, TEST_PROGRAMS, type TestProgram } from "../../test/support/programs.ts";
import { fromCondaForge } from "./conda.ts";
import { installDebianPackages } from "./debian.ts";
import { installMysql } from "./mysql.ts";

export async function installTestPrograms(): Promise<void> {
  const fromDebian = missingOf(TEST_PROGRAMS).map(([, debianPackage]) => debianPackage);
  if (fromDebian.length > 0) await installDebianPackages([...new Set(fromDebian)]);
  for (const [program, condaPackage] of missingOf(CONDA_PROGRAMS)) {
    if (!which.sync("micromamba", { nothrow: true })) {
      throw new Refusal("unavailable", `${program} is missing, and needs micromamba to install.`, {
        fix: `Put micromamba or ${program} on PATH, and run this again.`,
      });
    }
    console.error(`Installing conda-forge's ${condaPackage}`);
    await fillCache(program, program === "mysql-itself" ? installMysql : fromCondaForge(condaPackage, program));
  }
}

function missingOf(programs: Record<string, string>): [program: string, inPackage: string][] {
  return Object.entries(programs).filter(([program]) => !findProgram(program as TestProgram));
}
