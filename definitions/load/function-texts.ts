import { syntaxOf } from "../code/syntax.ts";
import { firstAtLeast, lineStarts } from "../code/text.ts";

/** Looks up the first function of a module that starts at or after a position, without its outer indentation. */
export function functionTexts(source: string): (line: number, column: number) => string | undefined {
  const lines = lineStarts(source);
  const functions = syntaxOf(source)?.functions ?? [];
  return (line, column) => {
    const lineStart = lines[line - 1] ?? 0;
    const found = functions[firstAtLeast(functions, ({ start }) => start, lineStart + column)];
    if (!found) return undefined;
    const indent = /^[ \t]*/.exec(source.slice(lineStart, found.start))?.[0] ?? "";
    return source.slice(found.start, found.end).replaceAll("\r\n", "\n").replaceAll(`\n${indent}`, "\n");
  };
}
