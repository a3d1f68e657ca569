import { once } from "node:events";
import { relative, resolve } from "node:path";
import { watch } from "chokidar";

// Editors save in several steps, and often several files at once.
const SETTLE_MS = 100;
const SOURCE_FILE = /\.([cm]?[jt]s|sql|py|sh)$/i;
const IGNORED_NAME = /(^|\/)(node_modules(\/|$)|\.[^./])/;

export interface ProjectWatcher {
  /** Also watches these, whatever their kind and wherever they are. */
  include(files: readonly string[]): void;
  close(): Promise<void>;
}

/** Reports saves of a project's source files. Data files are left out, or a pipeline's own output would redeploy it. */
export async function watchProject(
  project: string,
  on: { save(): void; error(error: unknown): void },
): Promise<ProjectWatcher> {
  const included = new Set<string>();
  const watcher = watch(project, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored: (path, stats) =>
      !included.has(path) &&
      (IGNORED_NAME.test(relative(project, path)) || (stats?.isFile() === true && !SOURCE_FILE.test(path))),
  });
  let settling: NodeJS.Timeout | undefined;
  function changed(): void {
    clearTimeout(settling);
    settling = setTimeout(on.save, SETTLE_MS);
  }
  watcher.on("add", changed).on("change", changed).on("unlink", changed).on("error", on.error);
  await once(watcher, "ready");

  return {
    include(files: readonly string[]): void {
      const added = files.map((file) => resolve(project, file)).filter((file) => !included.has(file));
      for (const file of added) included.add(file);
      watcher.add(added);
    },
    async close(): Promise<void> {
      await watcher.close();
      clearTimeout(settling);
    },
  };
}
