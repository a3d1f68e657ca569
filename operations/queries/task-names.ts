import { Refusal } from "../../rules/refusal.ts";
import { columnKey, readRows } from "../../rules/tabular/csv.ts";
import { MOST_NAMES } from "./shapes/common.ts";

const HEADERS = new Set(["name", "names", "task", "tasks", "taskname", "tasknames", "任务名称"]);
const BETWEEN_NAMES = /[\s,;|"'，；、]+/u;
const ROWS_ABOVE_HEADER = 10;
const LONGEST_NAME = 121;

/** The names in a table's `name` or `task` column, or else in its first column, or in a typed list. */
export function readTaskNames(text: string, isTask: (name: string) => boolean): string[] {
  const names = new Set((underHeader(text, isTask) ?? withoutHeader(text, isTask)).map((name) => name.normalize()));
  if (names.size === 0) throw new Refusal("invalid", "There are no names in it.", { fix: "Put one on each line." });
  if (names.size > MOST_NAMES) {
    throw new Refusal("too-large", `There are ${names.size} names in it; the limit is ${MOST_NAMES}.`, {
      fix: "Split the list.",
    });
  }
  return [...names].map((name) => name.slice(0, LONGEST_NAME));
}

function underHeader(text: string, isTask: (name: string) => boolean): string[] | undefined {
  const isHeader = (cell: string): boolean => HEADERS.has(columnKey(cell)) && !isTask(cell);
  const rows = readRows(text);
  const header = rows.slice(0, ROWS_ABOVE_HEADER).findIndex(({ cells }) => cells.some(isHeader));
  const column = rows[header]?.cells.findIndex(isHeader);
  return column === undefined ? undefined : rows.slice(header + 1).flatMap(({ cells }) => words(cells[column] ?? ""));
}

function withoutHeader(text: string, isTask: (name: string) => boolean): string[] {
  const lines = text
    .replace(/^"?sep=.*/i, "")
    .split(/[\r\n]+/)
    .map(words)
    .filter((line) => line.length > 0);
  // What follows the first word of each line is other columns, if every line has some and few of them name tasks.
  const rest = lines.flatMap((line) => line.slice(1));
  const isList =
    lines.length === 1 || lines.some((line) => line.length === 1) || rest.filter(isTask).length * 2 >= rest.length;
  return isList ? lines.flat() : lines.flatMap((line) => line.slice(0, 1));
}

function words(text: string): string[] {
  return text.split(BETWEEN_NAMES).filter((word) => word !== "");
}
