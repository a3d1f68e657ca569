// Splits a script into statements and finds their `:name` placeholders, minding strings, quoted names and comments.
import { Refusal } from "../refusal.ts";

export type Dialect = "postgres" | "mysql";

export interface ScriptStatement {
  line: number;
  /** The text around the placeholders: one more than `names`. */
  parts: string[];
  names: string[];
  /** Its keywords and unquoted names, in lower case. */
  words: string[];
}

const WORD = /[\p{L}\p{N}_][\p{L}\p{N}_$]*/uy;
// Not a cast (a::b), a slice (a[1:n]) or a label (again:LOOP).
const PLACEHOLDER = /(?<![:\p{L}\p{N}_]):([\p{L}_][\p{L}\p{N}_]*)/uy;
const DELIMITER_LINE = /delimiter[ \t]+(\S+)/iy;
const SYNTAX = {
  postgres: {
    blank: /\s+|--[^\r\n]*/y,
    opens: /e?'|"|\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$/iuy,
    quoted: /e'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$).*?\1/isuy,
  },
  mysql: {
    blank: /\s+|(?:--(?=\s|$)|#)[^\r\n]*/y,
    // The server runs what is in a /*! comment.
    opens: /['"`]|\/\*M?!/y,
    quoted: /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\/\*M?!.*?\*\//sy,
  },
};

export function splitScript(script: string, dialect: Dialect): ScriptStatement[] {
  const syntax = SYNTAX[dialect];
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
  const pass = (token: string, keep = true): void => {
    if (current && keep) current.parts[current.parts.length - 1] += token;
    line += token.split("\n").length - 1;
    at += token.length;
  };
  const unclosed = (what: string): never => {
    throw new Refusal("invalid", `line ${line} of the SQL: ${what} is never closed.`, { fix: "Close it." });
  };

  while (at < script.length) {
    const opening = match(syntax.opens);
    const isComment = !opening && script.startsWith("/*", at);
    const blank = isComment ? (commentAt(script, at, dialect) ?? unclosed("a comment")) : match(syntax.blank);
    const directive = dialect === "mysql" && !current ? match(DELIMITER_LINE) : undefined;
    if (blank) pass(blank);
    else if (directive) {
      delimiter = directive.replace(/^\S+\s+/, "");
      pass(directive);
    } else if (depth <= 0 && blocks === 0 && script.startsWith(delimiter, at)) {
      current = undefined;
      depth = 0;
      pass(delimiter);
    } else {
      if (!current) {
        current = { line, parts: [""], names: [], words: [] };
        statements.push(current);
      }
      const placeholder = match(PLACEHOLDER);
      // MySQL scripts often end a body with END$$.
      const word = opening ? undefined : match(WORD)?.split(delimiter)[0];
      if (opening) pass(match(syntax.quoted) ?? unclosed(`the quote ${opening}`));
      else if (placeholder) {
        current.names.push(placeholder.slice(1));
        current.parts.push("");
        pass(placeholder, false);
      } else if (word) {
        current.words.push(word.toLowerCase());
        if (dialect === "postgres") blocks += blockChange(current.words, blocks);
        pass(word);
      } else {
        depth += script[at] === "(" ? 1 : script[at] === ")" ? -1 : 0;
        pass(script.charAt(at));
      }
    }
  }
  return statements;
}

function blockChange(words: string[], blocks: number): number {
  const word = words.at(-1);
  if (blocks > 0) return word === "case" ? 1 : word === "end" ? -1 : 0;
  return word === "atomic" && words.at(-2) === "begin" ? 1 : 0;
}

/** PostgreSQL's comments nest. */
function commentAt(script: string, start: number, dialect: Dialect): string | undefined {
  const marks = dialect === "postgres" ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = start + 2;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(script);
    if (!mark) return undefined;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return script.slice(start, marks.lastIndex);
}
