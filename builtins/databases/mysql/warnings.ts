import { Refusal } from "../../../extend.ts";

/** The server gives a result that is cut short, and only warns. By the warning's code: the setting that cut it. */
const CUT_BY: Record<number, string> = {
  1260: "group_concat_max_len",
  1301: "max_allowed_packet",
  1931: "max_recursive_iterations, or the query's LIMIT ROWS EXAMINED",
};

/** Out of range, cut off, or not of the type. Strict mode only warns of these in a query, a DELETE, or with IGNORE. */
const MISREAD_VALUE = [1264, 1265, 1292, 1366];

/** Takes the rows of SHOW WARNINGS. Throws if one says that a result is incomplete or wrong, and gives the others in words. */
export function readWarnings(rows: unknown[][]): string[] {
  for (const [level, code, message] of rows) {
    if (level === "Warning" && MISREAD_VALUE.includes(Number(code))) {
      throw new Refusal("invalid", `The server changed a value to make it fit: ${message}.`, {
        fix: "Compare text with text and numbers with numbers, and leave out or correct the values that do not fit.",
      });
    }
    const setting = CUT_BY[Number(code)];
    if (setting) throw new Refusal("too-large", `The result is incomplete: ${message}.`, { fix: `Raise ${setting}.` });
  }
  return rows.map(([level, code, message]) => `${level} ${code}: ${message}`);
}
