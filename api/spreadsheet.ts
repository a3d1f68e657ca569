import { stringify } from "csv-stringify/sync";
import { type PartitionValues, partitionInWords } from "../rules/partitions/partition.ts";
import { Refusal } from "../rules/refusal.ts";
import { API_HEADERS } from "./problems.ts";

const MAX_ROWS = 100_000;
const PAGE_ROWS = 2000;

type ReadPage = (paging: {
  limit: number;
  cursor: string | undefined;
}) => Promise<{ items: object[]; next: string | null }>;

/**
 * A download in which no cell is read as a formula. The byte order mark tells Excel that it is UTF-8. It is read and
 * written page by page, so that other requests are answered meanwhile.
 */
export async function spreadsheet(name: string, columns: string[], readPage: ReadPage): Promise<Response> {
  const parts: string[] = [];
  for (let cursor: string | undefined, rows = 0; ; ) {
    const { items, next } = await readPage({ limit: PAGE_ROWS, cursor });
    parts.push(csvText(items, columns, parts.length === 0));
    if (next === null) break;
    rows += items.length;
    if (rows >= MAX_ROWS)
      throw new Refusal("too-large", `An export holds at most ${MAX_ROWS} rows.`, { fix: "Narrow the filter." });
    cursor = next;
  }
  const headers = {
    "content-type": "text/csv; charset=utf-8",
    "content-disposition": `attachment; filename="${name}.csv"`,
  };
  return new Response(parts.join(""), { headers: { ...API_HEADERS, ...headers } });
}

function csvText(items: object[], columns: string[], isFirst: boolean): string {
  return stringify(items, {
    ...{ columns, header: isFirst, bom: isFirst, escape_formulas: true },
    // Where lists are separated by semicolons, an unquoted one would start a new cell.
    quoted_match: /[;\t\r\n]/,
    record_delimiter: "windows",
    cast: {
      boolean: String,
      object: (value, { column }) =>
        column === "partition" ? partitionInWords(value as PartitionValues) : Object.values(value).join(", "),
    },
  });
}
