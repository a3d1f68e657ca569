import type { ParseResult } from "@babel/parser";
import { decodedMappings, type TraceMap } from "@jridgewell/trace-mapping";
import { FUNCTIONS, syntaxTree } from "./function-texts.ts";

/** The name of the function that each top-level value is made in. */
export const OWN_FRAME = "topLevel$";
const DECLARING = new Set(["CallExpression", "ArrayExpression", "ObjectExpression"]);
const OPENING = `(function ${OWN_FRAME}() { return `;

/**
 * Gives each top-level `const x = task(…)` a function of its own, and moves `map` to match. V8 finds a frame's line by
 * reading its function from the start, and all modules' top levels are one function, so placing every task of a large
 * project would otherwise take quadratic time.
 */
export function withOwnFrames(code: string, map: TraceMap): string {
  const { body = [] } = syntaxTree(code) as Partial<ParseResult["program"]>;
  const lines = decodedMappings(map);
  let result = "";
  let copied = 0;
  for (const statement of body) {
    const only = statement.type === "VariableDeclaration" && statement.declarations.length === 1;
    const value = only ? statement.declarations[0]?.init : undefined;
    if (!value?.loc || !DECLARING.has(value.type) || awaitsAtTopLevel(value)) continue;
    const [start, end] = [value.start as number, value.end as number];
    result += `${code.slice(copied, start)}${OPENING}${code.slice(start, end)} })()`;
    copied = end;
    const { line, column } = value.loc.start;
    for (const segment of lines[line - 1] ?? []) if (segment[0] >= column) segment[0] += OPENING.length;
  }
  return result + code.slice(copied);
}

function awaitsAtTopLevel(node: object): boolean {
  const { type } = node as { type?: string };
  if (type === "AwaitExpression") return true;
  const skipped = type && FUNCTIONS.has(type) ? "body" : "loc";
  return Object.entries(node).some(
    ([key, part]) => key !== "loc" && key !== skipped && typeof part === "object" && part && awaitsAtTopLevel(part),
  );
}
