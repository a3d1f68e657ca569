// Splits a script into statements and finds their `:name` placeholders, minding strings, quoted names and comments.

import { type Dialect, Refusal } from "../../../extend.ts";

export interface ScriptStatement {
  line: number;
  /** The text around the placeholders: one more than `names`. */
  parts: string[];
  /** The same text at the same offsets, with comments and what is quoted blanked out. */
  code: string[];
  names: string[];
  /** Its keywords and unquoted names, in lower case. */
  words: string[];
}

const WORD = /[\p{L}\p{N}_][\p{L}\p{N}_$]*/uy;
// Not a cast (a::b), a slice (a[1:n]) or a label (again:LOOP).
const PLACEHOLDER = /(?<![:\p{L}\p{N}_]):([\p{L}_][\p{L}\p{N}_]*)/uy;
const DELIMITER_LINE = /delimiter[ \t]+(\S+)/iy;
const SPACE = /\s+/y;

export function splitScript(script: string, dialect: Dialect): ScriptStatement[] {
  const lineComment = sticky(dialect.lineComment);
  const quoteStart = sticky(dialect.quoteStart);
  const quoted = sticky(dialect.quoted);
  const statements: ScriptStatement[] = [];
  let current: ScriptStatement | undefined;
  let delimiter = ";";
  // A semicolon inside parentheses, or in the body of a BEGIN ATOMIC function, ends nothing.
  let depth = 0;
  let blocks = 0;
  let line = 1;
  let at = 0;
  const match = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    return pattern.exec(script)?.[0];
  };
  const skip = (token: string): void => {
    line += token.split("\n").length - 1;
    at += token.length;
  };
  const pass = (token: string, code = token): void => {
    if (current) {
      current.parts[current.names.length] += token;
      current.code[current.names.length] += code;
    }
    skip(token);
  };
  const unclosed = (what: string): never => {
    throw new Refusal("invalid", `line ${line} of the SQL: ${what} is never closed.`, { fix: "Close it." });
  };

  while (at < script.length) {
    const opening = match(quoteStart);
    const isComment = !opening && script.startsWith("/*", at);
    const blank = isComment
      ? (commentAt(script, at, dialect) ?? unclosed("a comment"))
      : (match(SPACE) ?? match(lineComment));
    const directive = dialect.hasDelimiterLines && !current ? match(DELIMITER_LINE) : undefined;
    if (blank) pass(blank, " ".repeat(blank.length));
    else if (directive) {
      delimiter = directive.replace(/^\S+\s+/, "");
      pass(directive);
    } else if (depth <= 0 && blocks === 0 && script.startsWith(delimiter, at)) {
      current = undefined;
      depth = 0;
      pass(delimiter);
    } else {
      if (!current) {
        current = { line, parts: [""], code: [""], names: [], words: [] };
        statements.push(current);
      }
      const placeholder = match(PLACEHOLDER);
      // MySQL scripts often end a body with END$$.
      const word = opening ? undefined : match(WORD)?.split(delimiter)[0];
      if (opening) {
        const text = match(quoted) ?? unclosed(`the quote ${opening}`);
        pass(text, "'".repeat(text.length));
      } else if (placeholder) {
        current.names.push(placeholder.slice(1));
        current.parts.push("");
        current.code.push("");
        skip(placeholder);
      } else if (word) {
        current.words.push(word.toLowerCase());
        blocks += blockChange(current.words, blocks, dialect);
        pass(word);
      } else {
        depth += script[at] === "(" ? 1 : script[at] === ")" ? -1 : 0;
        pass(script.charAt(at));
      }
    }
  }
  return statements;
}

function sticky({ source, flags }: RegExp): RegExp {
  return new RegExp(source, `${flags.replace(/[gy]/g, "")}y`);
}

function blockChange(words: string[], blocks: number, dialect: Dialect): number {
  const word = words.at(-1);
  if (blocks > 0) return word === "case" ? 1 : word === "end" ? -1 : 0;
  return dialect.opensBody(words) ? 1 : 0;
}

function commentAt(script: string, start: number, dialect: Dialect): string | undefined {
  const marks = dialect.nestsComments ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = start + 2;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(script);
    if (!mark) return undefined;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return script.slice(start, marks.lastIndex);
}
