import { stringify } from "csv-stringify/sync";
import { Refusal } from "../rules/refusal.ts";
import { API_HEADERS } from "./problems.ts";

export const MOST_ROWS = 100_000;

/** A download in which no cell is read as a formula. The byte order mark tells Excel that it is UTF-8. */
export function spreadsheet(
  name: string,
  columns: string[],
  { items, next }: { items: object[]; next: string | null },
): Response {
  if (next !== null)
    throw new Refusal("too-large", `An export holds at most ${MOST_ROWS} rows.`, { fix: "Narrow the filter." });
  const text = stringify(items, {
    ...{ columns, header: true, bom: true, escape_formulas: true },
    // Where lists are separated by semicolons, an unquoted one would start a new cell.
    quoted_match: /[;\t\r\n]/,
    record_delimiter: "windows",
    cast: { boolean: String, object: (list) => Object.values(list).join(", ") },
  });
  const headers = {
    "content-type": "text/csv; charset=utf-8",
    "content-disposition": `attachment; filename="${name}.csv"`,
  };
  return new Response(text, { headers: { ...API_HEADERS, ...headers } });
}
