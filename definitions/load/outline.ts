import { hash } from "node:crypto";
import type { ParseResult } from "@babel/parser";
import { Memo } from "../../rules/catalog/memo.ts";
import { syntaxTree } from "../code/syntax.ts";
import { type Extent, FUNCTIONS } from "../code/uses.ts";

/** The top-level statements of one module of a bundle. */
export interface Outline {
  lineBreaks: number;
  parts: Part[];
}

export type Part = Extent &
  (
    | { kind: "import" }
    /** The name that the bundle exports. */
    | { kind: "export"; name: string }
    /** A variable's value that may declare something. Lines count from 0. */
    | { kind: "value"; line: number; column: number }
  );

type Statement = ParseResult["program"]["body"][number];

const DECLARING = new Set(["CallExpression", "ArrayExpression", "ObjectExpression"]);
/** A save leaves most modules as they were. */
const known = new Memo<Outline>();

/** `undefined` if the text is not whole statements that the parser knows. */
export function outlineOf(text: string): Outline | undefined {
  const key = hash("sha256", text);
  const outline = known.get(key);
  if (outline) return outline;
  const { body, loc } = syntaxTree(text) ?? {};
  return body && loc ? known.set(key, { lineBreaks: loc.end.line - 1, parts: body.flatMap(partOf) }) : undefined;
}

function partOf(statement: Statement): Part | [] {
  const [start, end] = [statement.start as number, statement.end as number];
  if (statement.type === "ImportDeclaration") return { kind: "import", start, end };
  if (statement.type === "ExportNamedDeclaration") {
    const [exported] = statement.specifiers;
    return exported?.type === "ExportSpecifier" ? { kind: "export", start, end, name: exported.local.name } : [];
  }
  const only = statement.type === "VariableDeclaration" && statement.declarations.length === 1;
  const value = only ? statement.declarations[0]?.init : undefined;
  if (!value?.loc || !DECLARING.has(value.type) || awaitsAtTopLevel(value)) return [];
  const { line, column } = value.loc.start;
  return { kind: "value", start: value.start as number, end: value.end as number, line: line - 1, column };
}

function awaitsAtTopLevel(node: object): boolean {
  const { type } = node as { type?: string };
  if (type === "AwaitExpression") return true;
  const skipped = type && FUNCTIONS.has(type) ? "body" : "loc";
  return Object.entries(node).some(
    ([key, part]) => key !== "loc" && key !== skipped && typeof part === "object" && part && awaitsAtTopLevel(part),
  );
}
