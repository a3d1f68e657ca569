import { hash } from "node:crypto";
import { parse } from "@babel/parser";
import { Memo } from "../../rules/memo.ts";

export interface Extent {
  start: number;
  end: number;
}

export const FUNCTIONS = new Set([
  "ArrowFunctionExpression",
  "FunctionExpression",
  "FunctionDeclaration",
  "ObjectMethod",
  "ClassMethod",
]);

/** By the hash of a module. A save leaves most modules as they were. */
const knownFunctions = new Memo<Extent[]>();

/** The offset at which each line starts. */
export function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(/\r\n|[\r\n\u2028\u2029]/g), (match) => match.index + match[0].length)];
}

/** The index of the last of some ascending numbers that is at most `value`, or -1. */
export function lastAtMost(numbers: number[], value: number): number {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((numbers[middle] ?? 0) <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Looks up the first function of a module that starts at or after a position, without its outer indentation. */
export function functionTexts(source: string): (line: number, column: number) => string | undefined {
  const lines = lineStarts(source);
  const key = hash("sha256", source);
  const functions = knownFunctions.get(key) ?? knownFunctions.set(key, functionsIn(source));
  const starts = functions.map(({ start }) => start);
  return (line, column) => {
    const lineStart = lines[line - 1] ?? 0;
    const found = functions[lastAtMost(starts, lineStart + column - 1) + 1];
    if (!found) return undefined;
    const indent = /^[ \t]*/.exec(source.slice(lineStart, found.start))?.[0] ?? "";
    return source.slice(found.start, found.end).replaceAll("\r\n", "\n").replaceAll(`\n${indent}`, "\n");
  };
}

function functionsIn(source: string): Extent[] {
  const found: Extent[] = [];
  const pending: unknown[] = [syntaxTree(source)];
  while (pending.length > 0) {
    const node = pending.pop() as Record<string, unknown> & Extent;
    if (FUNCTIONS.has(node.type as string)) found.push({ start: node.start, end: node.end });
    for (const key in node) {
      if (key !== "loc" && typeof node[key] === "object" && node[key] !== null) pending.push(node[key]);
    }
  }
  return found.sort((a, b) => a.start - b.start);
}

export function syntaxTree(source: string): object {
  try {
    const options = { errorRecovery: true, attachComment: false };
    return parse(source, { ...options, sourceType: "module", plugins: ["typescript", "decorators"] }).program;
  } catch {
    // The module has loaded, so this is only syntax that is newer than the parser.
    return {};
  }
}
