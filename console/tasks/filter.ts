import type { TaskFilter } from "../client/types.ts";

const LISTS = ["owner", "folder", "kind", "mode", "priority", "frequency", "resourceGroup", "tag", "plan"];
const TEXTS = ["project", "q", "updatedFrom", "updatedTo"];

export interface Parameters {
  lists: string[];
  texts: string[];
  flags: string[];
}

export const TASK_PARAMETERS: Parameters = { lists: LISTS, texts: TEXTS, flags: ["mine"] };

/** The address has the API's own parameters, which the API checks. */
export function filterIn<Filter extends TaskFilter>(
  search: URLSearchParams,
  { lists, texts, flags }: Parameters,
): Filter {
  const entries = [
    ...lists.map((name) => [name, search.getAll(name)] as const),
    ...texts.map((name) => [name, search.get(name)] as const),
    ...flags.map((name) => [name, search.get(name) === "true"] as const),
  ];
  return Object.fromEntries(entries.filter(([name]) => search.get(name))) as Filter;
}
