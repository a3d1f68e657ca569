// The versions of installed packages.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";

interface PackageJson {
  name?: string;
  version?: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, unknown>;
  /** In a lock file: by folder. */
  packages?: Record<string, { version?: string }>;
}

export class Packages {
  readonly #root: string;
  readonly #installedIn: string;
  readonly #files = new Map<string, PackageJson | undefined>();

  /** `installedIn` differs from `root` for a copy of a project at another commit, which has no packages of its own. */
  constructor(root: string, installedIn: string) {
    this.#root = root;
    this.#installedIn = installedIn;
  }

  /** The folder and name of the package that holds a file. */
  holding(file: string): { folder: string; name: string } | undefined {
    for (const folder of foldersUpFrom(dirname(file))) {
      const installedAs = /.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)$/.exec(folder)?.[1];
      if (installedAs) return { folder, name: installedAs.replace("\\", "/") };
      // A workspace's package is linked, so its real path is outside node_modules.
      const name = folder.includes("node_modules") ? undefined : this.#read(join(folder, "package.json"))?.name;
      if (name) return { folder, name };
    }
    return undefined;
  }

  /**
   * A line for a package and for each that it needs, with its version. Optional ones differ from machine to machine,
   * and Tidegate is always the running copy, so those are left out.
   */
  versions(folder: string, name: string): string {
    const found = new Map([[folder, name]]);
    const lines = new Set<string>();
    for (const [each, eachName] of found) {
      const json = this.#read(join(each, "package.json")) ?? {};
      lines.add(`${eachName} ${this.#versionAtCommit(eachName, each) ?? json.version ?? "with no version"}`);
      for (const need of Object.keys({ ...json.dependencies, ...json.peerDependencies })) {
        if (need === "tidegate" || json.optionalDependencies?.[need] || json.peerDependenciesMeta?.[need]) continue;
        const installed = foldersUpFrom(each)
          .map((above) => join(above, "node_modules", need))
          .find(existsSync);
        if (installed) found.set(realpathSync(installed), need);
      }
    }
    const [own, ...needed] = lines;
    return [own, ...needed.sort()].join("\n");
  }

  /** What the copy asks for, if that is not what the working tree asks for. */
  #versionAtCommit(name: string, folder: string): string | undefined {
    if (this.#root === this.#installedIn) return undefined;
    const [then, now] = [this.#asked(this.#root, name, folder), this.#asked(this.#installedIn, name, folder)];
    return then === now ? undefined : then;
  }

  /** The version in npm's lock file, or else the range in package.json. */
  #asked(project: string, name: string, folder: string): string | undefined {
    const path = folder.replaceAll("\\", "/").replace(/^.*?\/(?=node_modules\/)/, "");
    const lock = foldersUpFrom(project).flatMap((above) => this.#read(join(above, "package-lock.json")) ?? [])[0];
    const { dependencies, devDependencies } = this.#read(join(project, "package.json")) ?? {};
    return lock?.packages?.[path]?.version ?? dependencies?.[name] ?? devDependencies?.[name];
  }

  #read(file: string): PackageJson | undefined {
    if (!this.#files.has(file)) this.#files.set(file, readJson(file));
    return this.#files.get(file);
  }
}

function readJson(file: string): PackageJson | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch {
    // Most folders have none. A lock file may also be in the middle of a merge.
    return undefined;
  }
}

function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}
