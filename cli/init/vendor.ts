// Tidegate is not on the npm registry, where its name would find nothing, or someone else's package. A path out of the
// project works on one machine only. So a project keeps a tarball of Tidegate in its own repository.
import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { packTar, type TarSource } from "modern-tar/fs";

const ROOT = import.meta.dirname.replace(/(\/dist)?\/cli\/init$/, "");

/** Where a project keeps the tarball. */
export function tarballPath(): string {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  return `vendor/tidegate-${version}.tgz`;
}

/** The running copy of Tidegate, as a package that npm installs. */
export async function packRunningCopy(root = ROOT): Promise<Buffer> {
  const sources: TarSource[] = [{ type: "file", source: join(root, "package.json"), target: "package/package.json" }];
  const dist = join(root, "dist");
  if (existsSync(dist)) sources.push({ type: "directory", source: dist, target: "package/dist" });
  const withoutOwner = { uid: 0, gid: 0, uname: "", gname: "" };
  return gzipSync(await buffer(packTar(sources, { map: (header) => ({ ...header, ...withoutOwner }) })));
}

/** Whether a project's package.json names Tidegate in a way that another machine can follow. */
export function hasPortableDependency(packageJson: string): boolean {
  const { dependencies, devDependencies } = JSON.parse(packageJson);
  const source: unknown = dependencies?.tidegate ?? devDependencies?.tidegate;
  if (typeof source !== "string") return false;
  const path = source.replace(/^(git\+)?(file|link):/, "");
  return !isAbsolute(path) && !normalize(path).startsWith("..");
}
