import type { Facets } from "../client/types.ts";

export interface Folder {
  project: string;
  /** "" for a project's own. */
  path: string;
  name: string;
  /** With the tasks in the folders under it. */
  count: number;
  children: Map<string, Folder>;
}

/** One tree for each project. */
export function folderTrees(folders: Facets["folders"]): Folder[] {
  const roots = new Map<string, Folder>();
  for (const { project, folder, count } of folders) {
    const names = folder === "" ? [] : folder.split("/");
    let siblings = roots;
    [project, ...names].forEach((name, depth) => {
      const path = names.slice(0, depth).join("/");
      const each = siblings.get(name) ?? { project, path, name, count: 0, children: new Map() };
      each.count += count;
      siblings.set(name, each);
      siblings = each.children;
    });
  }
  return [...roots.values()];
}
