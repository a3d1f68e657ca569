import type { ParseResult } from "@babel/parser";
import { decodedMappings, type TraceMap } from "@jridgewell/trace-mapping";
import { FUNCTIONS, syntaxTree } from "./function-texts.ts";

type Program = ParseResult["program"];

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
  const lines = decodedMappings(map);
  // One module at a time, since the whole bundle's syntax tree would double the memory that loading takes.
  const modules = code.split(/(?<=\n\n)(?=\/\/ )/);
  let linesBefore = 0;
  for (const [index, text] of modules.entries()) {
    const { body, loc } = syntaxTree(text) as Partial<Program>;
    // It was cut inside a template literal, so what follows may not be code.
    if (!body || !loc) break;
    modules[index] = framed(text, body, (line, column) => {
      for (const segment of lines[linesBefore + line - 1] ?? []) if (segment[0] >= column) segment[0] += OPENING.length;
    });
    linesBefore += loc.end.line - 1;
  }
  return modules.join("");
}

function framed(code: string, body: Program["body"], openedAt: (line: number, column: number) => void): string {
  let result = "";
  let copied = 0;
  for (const statement of body) {
    const only = statement.type === "VariableDeclaration" && statement.declarations.length === 1;
    const value = only ? statement.declarations[0]?.init : undefined;
    if (!value?.loc || !DECLARING.has(value.type) || awaitsAtTopLevel(value)) continue;
    const [start, end] = [value.start as number, value.end as number];
    result += `${code.slice(copied, start)}${OPENING}${code.slice(start, end)} })()`;
    copied = end;
    openedAt(value.loc.start.line, value.loc.start.column);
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
