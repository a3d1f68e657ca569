import { existsSync } from "node:fs";
import { copyFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import which from "which";
import { fillTemporalCache, findTemporalBinary, temporalBinary } from "../../cli/dev/temporal-binary.ts";
import { installDebianPackages } from "./debian.ts";

const EMULATOR = "qemu-x86_64-static";
const X86_LIBRARIES = "/usr/x86_64-linux-gnu";

// `exec` keeps the process id, so signals reach the server itself.
const EMULATING_WRAPPER = `#!/bin/sh
exec ${EMULATOR} -L ${X86_LIBRARIES} "$(dirname "$0")/temporal-x86_64" "$@"
`;

/** Puts the Temporal CLI where `tidegate dev` looks for it: conda-forge's build if possible, else the SDK's download. */
export async function installTemporal(): Promise<void> {
  if (findTemporalBinary()) return;
  console.error("Installing the Temporal CLI");
  if (which.sync("micromamba", { nothrow: true })) {
    await fillTemporalCache(installFromCondaForge).catch((error: Error) => console.error(error.message));
  }
  await temporalBinary();
}

async function installFromCondaForge(scratch: string, cache: string): Promise<string> {
  try {
    return await fetchBuild(join(scratch, "native"), []);
  } catch (error) {
    if (process.platform !== "linux" || process.arch === "x64") throw error;
  }
  console.error(`No ${process.arch} build is served: the x86-64 one will run under emulation, slowly`);
  const build = await fetchBuild(join(scratch, "x86_64"), ["--platform", "linux-64"]);
  if (!which.sync(EMULATOR, { nothrow: true }) || !existsSync(join(X86_LIBRARIES, "lib/libc.so.6"))) {
    await installDebianPackages(["qemu-user-static", "libc6-amd64-cross"]);
  }
  await rename(build, join(cache, "temporal-x86_64"));
  const wrapper = join(scratch, "wrapper");
  await writeFile(wrapper, EMULATING_WRAPPER, { mode: 0o755 });
  return wrapper;
}

async function fetchBuild(prefix: string, flags: string[]): Promise<string> {
  await execa`micromamba create --yes --quiet --prefix ${prefix} ${flags} --no-deps -c conda-forge temporalio-cli`;
  // A copy, because the installed file is a link into micromamba's own cache.
  const build = join(prefix, "temporal");
  await copyFile(join(prefix, "bin/temporal"), build);
  return build;
}
