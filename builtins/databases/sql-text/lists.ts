// Binds a statement's values, so that `in (:list)` and `not in (:list)` test each member of the list.
import { type Dialect, Refusal, type Statement } from "../../../extend.ts";
import type { ScriptStatement } from "./split.ts";

const OPENS_LIST = /(?<![\p{L}\p{N}_$])(not\s+)?in\s*((?:\(\s*)+)$/iu;
const ENDS_WITH_IN = /(?<![\p{L}\p{N}_$])in\s*$/iu;
const SUBQUERY = /^[\s(]*(select|with|values|table)\b/i;

/** `values` has one for each of the statement's `names`. */
export function bindValues(statement: ScriptStatement, values: unknown[], dialect: Dialect): Statement {
  const { line, names, parts, code } = statement;
  const result: Statement = { parts: [parts[0] ?? ""], values: [] };
  for (const [index, given] of values.entries()) {
    const refuse = (fault: string, fix: string): never => {
      throw new Refusal("invalid", `line ${line} of the SQL: :${names[index]} ${fault}.`, { fix });
    };
    const value = given instanceof Set ? [...given] : given;
    const after = parts[index + 1] ?? "";
    const list = Array.isArray(value) ? listAround(code[index] ?? "", code[index + 1] ?? "") : undefined;
    if (!Array.isArray(value) || !list) {
      if (Array.isArray(value) && isInList(code.slice(0, index + 1).join("?"))) {
        refuse("is a list, and would be compared as one value", `Write in (:${names[index]}) with nothing else in it.`);
      }
      append(result, { parts: ["", after], values: [value] });
      continue;
    }
    if (!Array.from(value).every(isScalar)) {
      refuse("has a member that is a list, an object or undefined", "Give a list of plain values.");
    }
    if (list.isNegated && value.includes(null)) {
      refuse("holds null, so NOT IN would match no row at all", "Take null out of the list.");
    }
    result.parts.push((result.parts.pop() ?? "").slice(0, -list.lengthBefore));
    append(result, dialect.inList(value, list.isNegated));
    append(result, { parts: [after.slice(list.lengthAfter)], values: [] });
  }
  return result;
}

interface ListSyntax {
  isNegated: boolean;
  /** Of `not in (`. */
  lengthBefore: number;
  /** Of `)`. */
  lengthAfter: number;
}

/** `undefined` unless the placeholder between these is alone in the parentheses of an IN. */
function listAround(before: string, after: string): ListSyntax | undefined {
  const [opening, not, parentheses = ""] = OPENS_LIST.exec(before) ?? [];
  if (!opening) return undefined;
  const depth = parentheses.split("(").length - 1;
  const closing = new RegExp(`^(?:\\s*\\)){${depth}}`).exec(after)?.[0];
  if (!closing) return undefined;
  return { isNegated: not !== undefined, lengthBefore: opening.length, lengthAfter: closing.length };
}

/** Whether the innermost parentheses that are open at the end of `before` are an IN's list of values. */
function isInList(before: string): boolean {
  let depth = 0;
  for (let at = before.length - 1; at >= 0; at--) {
    if (before[at] === ")") depth += 1;
    if (before[at] === "(") depth -= 1;
    if (depth < 0) return ENDS_WITH_IN.test(before.slice(0, at)) && !SUBQUERY.test(before.slice(at));
  }
  return false;
}

function isScalar(value: unknown): boolean {
  if (value === null || value instanceof Date || value instanceof Uint8Array) return true;
  return ["string", "number", "bigint", "boolean"].includes(typeof value);
}

function append(statement: Statement, { parts: [first, ...rest], values }: Statement): void {
  statement.parts.push(`${statement.parts.pop()}${first}`);
  for (const part of rest) statement.parts.push(part);
  for (const value of values) statement.values.push(value);
}
