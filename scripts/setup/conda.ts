import { existsSync } from "node:fs";
import { copyFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import which from "which";
import { installDebianPackages } from "./debian.ts";

const EMULATOR = "qemu-x86_64-static";
const X86_LIBRARIES = "/usr/x86_64-linux-gnu";

/** For `fillCache`: fetches a program that is one file and needs no other package. */
export function fromCondaForge(
  condaPackage: string,
  program: string,
): (scratch: string, cache: string) => Promise<string> {
  async function fetchBuild(prefix: string, flags: string[]): Promise<string> {
    await execa`micromamba create --yes --quiet --prefix ${prefix} ${flags} --no-deps -c conda-forge ${condaPackage}`;
    // A copy, because the installed file is a link into micromamba's own cache.
    const build = join(prefix, program);
    await copyFile(join(prefix, "bin", program), build);
    return build;
  }

  return async (scratch, cache) => {
    try {
      return await fetchBuild(join(scratch, "native"), []);
    } catch (error) {
      if (process.platform !== "linux" || process.arch === "x64") throw error;
    }
    console.error(`No ${process.arch} build is served: the x86-64 one will run under emulation, slowly`);
    const build = await fetchBuild(join(scratch, "x86_64"), ["--platform", "linux-64"]);
    await installEmulator();
    await rename(build, join(cache, `${program}-x86_64`));
    const wrapper = join(scratch, "wrapper");
    // `exec` keeps the process id, so signals reach the server itself.
    const script = `#!/bin/sh\nexec ${EMULATOR} -L ${X86_LIBRARIES} "$(dirname "$0")/${program}-x86_64" "$@"\n`;
    await writeFile(wrapper, script, { mode: 0o755 });
    return wrapper;
  };
}

/** For a program that needs other packages. They stay in the cache, and it gives a script in `scratch` that runs it. */
export async function withDependencies(
  condaPackage: string,
  program: string,
  scratch: string,
  cache: string,
): Promise<string> {
  const prefix = join(cache, condaPackage);
  async function create(flags: string[]): Promise<void> {
    await rm(prefix, { recursive: true, force: true });
    await execa`micromamba create --yes --quiet --prefix ${prefix} ${flags} -c conda-forge ${condaPackage}`;
  }
  let launcher = "";
  try {
    await create([]);
  } catch (error) {
    if (process.platform !== "linux" || process.arch === "x64") throw error;
    await Promise.all([create(["--platform", "linux-64"]), installEmulator()]);
    launcher = `${EMULATOR} -L ${X86_LIBRARIES}`;
  }
  const wrapper = join(scratch, "wrapper");
  await writeFile(wrapper, `#!/bin/sh\nexec ${launcher} "${join(prefix, "bin", program)}" "$@"\n`, { mode: 0o755 });
  return wrapper;
}

async function installEmulator(): Promise<void> {
  if (which.sync(EMULATOR, { nothrow: true }) && existsSync(join(X86_LIBRARIES, "lib/libc.so.6"))) return;
  await installDebianPackages(["qemu-user-static", "libc6-amd64-cross"]);
}
