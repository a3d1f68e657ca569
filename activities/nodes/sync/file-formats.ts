import type { CsvFormat } from "../../../definitions/kinds/sync.ts";
import type { Row } from "../../../definitions/kinds/sync-steps.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { stringifyJson } from "../connections/raw-json.ts";
import type { NodeServices } from "../contract.ts";
import { textOf } from "./cells.ts";

export interface FileFormat {
  /** What a new file starts with, given the rows' columns. */
  head(names: string[]): string;
  line(row: Row): string;
}

export const jsonLinesFormat: FileFormat = { head: () => "", line: (row) => `${stringifyJson(row)}\n` };

const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
/** Most text has nothing that could make it a formula or need quotes, and one test is quicker than several. */
const PLAIN = /^\w(?:[\w .:/+-]*\w)?$/;
const NUMBER = /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/i;

export function csvFormat(
  { separator = ",", columns, forSpreadsheet }: CsvFormat,
  log: NodeServices["log"],
): FileFormat {
  let names = new Set(columns);
  let hasWarned = false;

  function cell(value: unknown, name: string): string {
    if (value === null || value === undefined) return "";
    let text = textOf(value, name);
    if (PLAIN.test(text) && !text.includes(separator)) return text;
    if (FORMULA.test(text) && !NUMBER.test(text)) {
      if (forSpreadsheet) text = `'${text}`;
      else if (!hasWarned)
        log(
          "warn",
          `A spreadsheet would take text in "${name}" as a formula. If people open this file, set forSpreadsheet.`,
        );
      hasWarned = true;
    }
    // A spreadsheet may split on another separator than ours, which would start a new cell in the middle of the text.
    const needsQuotes = text === "" || /["\r\n,;\t|]|^\s|\s$/.test(text) || text.includes(separator);
    return needsQuotes ? `"${text.replaceAll('"', '""')}"` : text;
  }
  const lineEnd = forSpreadsheet ? "\r\n" : "\n";

  return {
    head(found) {
      names = new Set(columns ?? found);
      return names.size === 0
        ? ""
        : (forSpreadsheet ? "\uFEFF" : "") + [...names].map((name) => cell(name, name)).join(separator) + lineEnd;
    },
    line(row) {
      for (const name in row) {
        if (names.has(name) || row[name] === undefined) continue;
        throw new Refusal("invalid", `The column "${name}" is not in the file's header: ${[...names].join(", ")}.`, {
          fix: "List every column in columns, or leave this one out in steps.",
        });
      }
      let text: string | undefined;
      for (const name of names) {
        const next = cell(Object.hasOwn(row, name) ? row[name] : null, name);
        text = text === undefined ? next : text + separator + next;
      }
      return (text ?? "") + lineEnd;
    },
  };
}
