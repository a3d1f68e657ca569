import { columnKey, readRows } from "../../builtins/formats/csv/read-table.ts";
import { Refusal } from "../../rules/refusal.ts";
import { MAX_NAMES } from "./shapes/common.ts";

const HEADERS = new Set(["name", "names", "task", "tasks", "taskname", "tasknames", "任务名称"]);
const BETWEEN_NAMES = /[\s,;|"'，；、]+/u;
const ROWS_ABOVE_HEADER = 10;
const MAX_NAME_LENGTH = 121;

export interface TaskNames {
  names: string[];
  /** Those of `names` that are no task's, and then the words that stood beside them in a table without a header. */
  notFound: string[];
}

/** The names in a table's `name` or `task` column, or else in its first column, or in a typed list. */
export function readTaskNames(text: string, isTask: (name: string) => boolean): TaskNames {
  const column = underHeader(text, isTask);
  const { given, beside } = column ? { given: column, beside: [] } : withoutHeader(text, isTask);
  const names = new Set(given.map(tidied));
  if (names.size === 0) throw new Refusal("invalid", "There are no names in it.", { fix: "Put one on each line." });
  if (names.size > MAX_NAMES) {
    throw new Refusal("too-large", `There are ${names.size} names in it; the limit is ${MAX_NAMES}.`, {
      fix: "Split the list.",
    });
  }
  const others = [...new Set(beside.map(tidied))].filter((word) => !names.has(word)).slice(0, MAX_NAMES);
  return { names: [...names], notFound: [...[...names].filter((name) => !isTask(name)), ...others] };
}

function tidied(word: string): string {
  return word.normalize().slice(0, MAX_NAME_LENGTH);
}

function underHeader(text: string, isTask: (name: string) => boolean): string[] | undefined {
  const isHeader = (cell: string): boolean => HEADERS.has(columnKey(cell)) && !isTask(cell);
  const rows = readRows(text);
  const header = rows.slice(0, ROWS_ABOVE_HEADER).findIndex(({ cells }) => cells.some(isHeader));
  const column = rows[header]?.cells.findIndex(isHeader);
  if (column === undefined) return undefined;
  // After a task's name, a word such as "task" is one more item of a list.
  const before = rows.slice(0, header + 1).flatMap(({ cells }, row) => (row < header ? cells : cells.slice(0, column)));
  if (before.some((cell) => isTask(cell.trim()))) return undefined;
  return rows.slice(header + 1).flatMap(({ cells }) => words(cells[column] ?? ""));
}

function withoutHeader(text: string, isTask: (name: string) => boolean): { given: string[]; beside: string[] } {
  const lines = text
    .replace(/^"?sep=.*/i, "")
    .split(/[\r\n]+/)
    .map(words)
    .filter((line) => line.length > 0);
  // What follows the first word of each line is other columns, if every line has some and none of it names a task.
  const rest = lines.flatMap((line) => line.slice(1));
  const isList = lines.length === 1 || lines.some((line) => line.length === 1) || rest.some(isTask);
  return isList
    ? { given: lines.flat(), beside: [] }
    : { given: lines.flatMap((line) => line.slice(0, 1)), beside: rest };
}

function words(text: string): string[] {
  return text.split(BETWEEN_NAMES).filter((word) => word !== "");
}
