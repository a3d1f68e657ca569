import { decodedMappings, type TraceMap } from "@jridgewell/trace-mapping";
import { type Outline, outlineOf } from "./outline.ts";

/** The name of the function that each top-level value is made in. */
export const OWN_FRAME = "topLevel$";
const OPENING = `(function ${OWN_FRAME}() { return `;

export interface Split {
  /** An expression: a function that runs all but the imports, and returns the default export. */
  body: string;
  imports: string[];
}

/**
 * Moves a bundle's code out of its top level, and moves `map` to match. `undefined` for syntax newer than the parser.
 *
 * Each top-level `const x = task(…)` gets a function of its own. V8 finds a frame's line by reading its function from
 * the start, so placing every task of a large project would otherwise take quadratic time.
 */
export function withOwnFrames(code: string, map: TraceMap): Split | undefined {
  const modules = outlined(code);
  if (!modules) return undefined;
  const lines = decodedMappings(map);
  const imports: string[] = [];
  let body = "";
  let linesBefore = 0;
  for (const [text, { parts, lineBreaks }] of modules) {
    let copied = 0;
    for (const part of parts) {
      const own = text.slice(part.start, part.end);
      body += text.slice(copied, part.start);
      copied = part.end;
      if (part.kind === "value") {
        body += `${OPENING}${own} })()`;
        for (const segment of lines[linesBefore + part.line] ?? [])
          if (segment[0] >= part.column) segment[0] += OPENING.length;
      } else if (part.kind === "import") {
        imports.push(own);
        body += own.replace(/[^\n]+/g, "");
      } else body += `return ${part.name};`;
    }
    body += text.slice(copied);
    linesBefore += lineBreaks;
  }
  return { body: `async () => { ${body}\n}`, imports };
}

/** One module at a time, since the whole bundle's syntax tree would double the memory that loading takes. */
function outlined(code: string): [string, Outline][] | undefined {
  const texts = code.split(/(?<=\n\n)(?=\/\/ )/);
  const modules: [string, Outline][] = [];
  for (const [index, text] of texts.entries()) {
    const outline = outlineOf(text);
    if (!outline) {
      // It may have been cut inside a template literal.
      const rest = texts.slice(index).join("");
      const whole = outlineOf(rest);
      return whole && [...modules, [rest, whole]];
    }
    modules.push([text, outline]);
  }
  return modules;
}
