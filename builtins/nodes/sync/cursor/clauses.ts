// The clauses of a user's query that a cursor's own query, which goes around it, must mind.
import type { Dialect } from "../../../../extend.ts";
import { splitScript } from "../../../databases/sql-text/split.ts";

const LIMIT = /\b(limit\s+[\d?(]|fetch\s+(first|next)\b)/i;
const ORDER_BY = /\border\s+by\b/i;
const TABLE_PREFIX = /(?:[\p{L}_][\p{L}\p{N}_$]*|"[^"]*"|`[^`]*`)\./gu;

export function hasLimit(query: string, dialect: Dialect): boolean {
  return LIMIT.test(outline(query, dialect).code);
}

/** Its last ORDER BY, as it reads outside the query. MariaDB ignores one inside, and in an upsert the last row wins. */
export function outerOrder(query: string, dialect: Dialect): string {
  const { text, code } = outline(query, dialect);
  const at = code.search(ORDER_BY);
  return at < 0 ? "" : ` ${text.slice(at).replace(TABLE_PREFIX, "")}`;
}

/** `code` is the text at the same offsets, without comments, quotes and whatever is in parentheses. */
function outline(query: string, dialect: Dialect): { text: string; code: string } {
  const [{ parts = [], code = [] } = {}] = splitScript(query, dialect);
  let depth = 0;
  const outermost = code.join("?").replace(/./gs, (character) => {
    if (character === ")") depth -= 1;
    const shown = depth === 0 ? character : " ";
    if (character === "(") depth += 1;
    return shown;
  });
  return { text: parts.join("?"), code: outermost };
}
