import { execa } from "execa";
import which from "which";
import { Refusal } from "../../rules/refusal.ts";

/** Installs Debian packages, as root or through sudo. */
export async function installDebianPackages(packages: string[]): Promise<void> {
  const isRoot = process.getuid?.() === 0;
  const has = (program: string): boolean => which.sync(program, { nothrow: true }) !== null;
  if (!has("apt-get") || !(isRoot || has("sudo"))) {
    throw new Refusal(
      "unavailable",
      `these are missing, and need apt-get and root to install: ${packages.join(", ")}.`,
      {
        fix: "Install them, or your system's equivalents, put their programs on PATH, and run this again.",
      },
    );
  }
  console.error(`Installing Debian's ${packages.join(", ")}`);
  const aptGet = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"];
  const launcher = isRoot ? "env" : "sudo";
  // One unreachable source fails the update, though the others may hold all that is needed.
  await execa(launcher, [...aptGet, "update"], { reject: false });
  await execa(launcher, [...aptGet, "install", "--yes", "--no-install-recommends", ...packages]);
}
