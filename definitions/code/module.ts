// A module of the project, and excerpts of its code that leave out what the manifest holds in other fields.
import { type Statement, type Syntax, syntaxOf } from "./syntax.ts";
import { firstAtLeast, lineStarts } from "./text.ts";
import type { Call, Extent, Use } from "./uses.ts";

/** A stretch of code to leave out of excerpts: an object but for the properties in `kept`, or else all for `text`. */
export interface Omission extends Extent {
  kept?: Extent[];
  text?: string;
}

export interface Excerpt {
  text: string;
  uses: Use[];
}

/** Omissions by where they start. */
export type Omissions = Map<number, Omission>;

export class Module {
  /** Absolute. */
  readonly file: string;
  readonly source: string;
  /** `undefined` for data, and for code that the parser cannot read. */
  readonly syntax: Syntax | undefined;
  /** The statements in which something was declared. */
  readonly declaring = new Set<Statement>();
  readonly #omissions: Omissions = new Map();
  #omissionStarts: Omission[] | undefined;
  #lines: number[] | undefined;

  constructor(file: string, source: string) {
    this.file = file;
    this.source = source;
    this.syntax = /\.[cm]?[jt]sx?$/.test(file) ? syntaxOf(source) : undefined;
  }

  /** What a stack frame points at. Lines count from 1 and columns from 0. */
  at(line: number, column: number): { statement: Statement | undefined; call: Call | undefined } {
    this.#lines ??= lineStarts(this.source);
    const offset = (this.#lines[line - 1] ?? 0) + column;
    const { statements = [], calls = [] } = this.syntax ?? {};
    const statement = statements[firstAtLeast(statements, ({ end }) => end, offset + 1)];
    const call = calls[firstAtLeast(calls, ({ calleeEnd }) => calleeEnd, offset)];
    return { statement, call: call && call.start <= offset ? call : undefined };
  }

  /** Call this before the first excerpt is taken. */
  omit(omission: Omission): void {
    this.#omissions.set(omission.start, omission);
  }

  omitsAt(start: number | undefined): boolean {
    return this.#omissions.has(start ?? -1);
  }

  /** `instead` stands in for the module's own omissions that start at the same places. */
  excerpt(extents: Extent[], instead?: (omission: Omission) => Omission | undefined): Excerpt {
    this.#omissionStarts ??= [...this.#omissions.values()].sort((a, b) => a.start - b.start);
    const omissions = this.#omissionStarts;
    const all = this.syntax?.uses ?? [];
    const uses: Use[] = [];

    const copy = (start: number, end: number): string => {
      for (let index = firstAtLeast(all, startOf, start); (all[index]?.start ?? end) < end; index++) {
        uses.push(all[index] as Use);
      }
      return this.source.slice(start, end);
    };
    const render = ({ start, end }: Extent): string => {
      let text = "";
      let copied = start;
      for (let index = firstAtLeast(omissions, startOf, start); (omissions[index]?.start ?? end) < end; index++) {
        const found = omissions[index] as Omission;
        const omission = instead ? instead(found) : found;
        if (!omission || omission.start < copied || omission.end > end) continue;
        text += copy(copied, omission.start);
        text += omission.text ?? `{ ${[...(omission.kept ?? []).map(render), "…"].join(", ")} }`;
        copied = omission.end;
      }
      return text + copy(copied, end);
    };
    return { text: extents.map((extent) => this.#unindented(render(extent), extent)).join("\n"), uses };
  }

  /** With the same line breaks on every system, and without the indentation of the line on which it starts. */
  #unindented(text: string, { start }: Extent): string {
    const plain = text.replaceAll("\r\n", "\n");
    if (!plain.includes("\n")) return plain;
    this.#lines ??= lineStarts(this.source);
    const lineStart = this.#lines[firstAtLeast(this.#lines, Number, start + 1) - 1];
    const indent = /^[ \t]*/.exec(this.source.slice(lineStart, start))?.[0] ?? "";
    return plain.replaceAll(`\n${indent}`, "\n");
  }
}

function startOf({ start }: { start: number }): number {
  return start;
}
