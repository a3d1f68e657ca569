import { findProgram, TEST_PROGRAMS, type TestProgram } from "../../test/support/programs.ts";
import { installDebianPackages } from "./debian.ts";

export async function installTestPrograms(): Promise<void> {
  const missing = Object.entries(TEST_PROGRAMS).filter(([program]) => !findProgram(program as TestProgram));
  if (missing.length > 0) await installDebianPackages([...new Set(missing.map(([, debianPackage]) => debianPackage))]);
}
