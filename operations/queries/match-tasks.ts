import { distance } from "fastest-levenshtein";
import type { Task } from "../../rules/catalog/catalog.ts";
import { plansOf } from "../../rules/catalog/plans.ts";
import { withOverride } from "../../rules/catalog/settings.ts";
import type { TaskOverride } from "../../rules/ledger/records.ts";
import { isOwnedBy } from "../../rules/people.ts";
import { folderPath } from "../access/caller.ts";
import type { Scope } from "../access/scope.ts";
import type { TaskFilter } from "./shapes/filters.ts";
import { frequencyOfTask, kindsOf } from "./task-facts.ts";
import { millis } from "./views.ts";

export type Overrides = Map<number, TaskOverride>;

/** How closely a name fits what was typed: 0 is best, and `undefined` is no fit. */
export function nameFit(typed: string): (name: string) => number | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[\s_.-]+/g, "");
  const wanted = plain(typed.normalize());
  const letters = [...wanted];
  const slips = wanted.length < 4 ? 0 : wanted.length < 7 ? 1 : 2;
  return (given) => {
    const name = plain(given);
    if (name.includes(wanted)) return name === wanted ? 0 : name.startsWith(wanted) ? 1 : 2;
    let at = 0;
    const inOrder = letters.every((letter) => {
      at = name.indexOf(letter, at) + 1;
      return at > 0;
    });
    if (inOrder) return 3;
    const isClose = (part: string): boolean =>
      Math.abs(part.length - wanted.length) <= slips && distance(part, wanted) <= slips;
    return isClose(name) || given.toLowerCase().split(/[_.-]/).some(isClose) ? 4 : undefined;
  };
}

/** A folder and all those above it, up to the top folder, "". */
function foldersAround(folder: string): string[] {
  const parts = folder.split("/");
  return ["", ...parts.map((_, at) => parts.slice(0, at + 1).join("/"))];
}

export function matchTasks(scope: Scope, tasks: Task[], filter: TaskFilter, overrides: Overrides): Task[] {
  const { catalog, caller } = scope;
  const closeness = filter.q === undefined ? undefined : nameFit(filter.q);
  const [from = 0, to = Number.POSITIVE_INFINITY] = [millis(filter.updatedFrom), millis(filter.updatedTo)];
  const folders = filter.folder?.map(folderPath);
  // As sets, long lists cost no more for each task than short ones.
  const lists = [folders, ...Object.values(filter)].filter((value) => Array.isArray(value));
  const sets = new Map<string[], Set<string | null>>(lists.map((list) => [list, new Set(list)]));
  const has = (wanted: string[] | undefined, values: () => (string | null)[]): boolean =>
    wanted === undefined || values().some((value) => sets.get(wanted)?.has(value));
  return tasks.filter((task) => {
    const settings = withOverride(task.spec, overrides.get(task.id));
    return (
      (filter.project ?? task.project) === task.project &&
      (filter.mine === undefined || filter.mine === isOwnedBy(settings.owner, caller.principal)) &&
      task.updatedAt >= from &&
      task.updatedAt <= to &&
      has(folders, () => foldersAround(task.spec.folder)) &&
      has(filter.owner, () => [settings.owner]) &&
      has(filter.mode, () => [settings.mode]) &&
      has(filter.priority, () => [settings.priority]) &&
      has(filter.resourceGroup, () => [settings.resourceGroup, ...task.spec.nodes.map((node) => node.resourceGroup)]) &&
      has(filter.tag, () => task.spec.tags) &&
      has(filter.kind, () => kindsOf(task)) &&
      has(filter.plan, () => plansOf(catalog, task)) &&
      has(filter.frequency, () => [frequencyOfTask(catalog, task)]) &&
      (!closeness || closeness(task.name) !== undefined)
    );
  });
}
