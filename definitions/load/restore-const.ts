import { type TraceMap, traceSegment } from "@jridgewell/trace-mapping";

const LINE_BREAK = /\r\n|[\r\n\u2028\u2029]/;

/**
 * The bundler turns each top-level `const` into a `var`. A schedule used above its declaration, or through an import
 * cycle, would then be `undefined`, and its task would silently never start. `let` throws, and moves no column.
 */
export function restoreConst(code: string, map: TraceMap): string {
  const sources = (map.sourcesContent ?? []).map((source) => source?.split(LINE_BREAK));
  const restored = code.split("\n").map((line, index) => {
    if (!line.startsWith("var ")) return line;
    // Text inside a template literal has no mapping of its own.
    const [column, source = -1, sourceLine = 0, sourceColumn = 0] = traceSegment(map, index, 0) ?? [];
    const original = column === 0 ? sources[source]?.[sourceLine]?.slice(sourceColumn) : undefined;
    return original && /^\s*(export\s+)?const\s+(?!enum\b)/.test(original) ? `let${line.slice(3)}` : line;
  });
  return restored.join("\n");
}
