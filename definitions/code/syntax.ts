// What is kept of a module's syntax tree: its top-level statements, and where it uses names and makes calls.
import { hash } from "node:crypto";
import { type ParseResult, parse } from "@babel/parser";
import { Memo } from "../../rules/catalog/memo.ts";
import { type Extent, type Uses, UsesFinder } from "./uses.ts";

export interface Statement extends Extent {
  /** The top-level names that it declares. `export default` declares "default". */
  names: string[];
}

/** An export of another module. The name "*" stands for the whole module. */
export interface Imported {
  from: string;
  name: string;
}

export interface Syntax extends Uses {
  statements: Statement[];
  /** By local name. */
  imports: Map<string, Imported>;
  /** A local name, or what is exported again. */
  exports: Map<string, string | Imported>;
  /** The modules of `export * from`. */
  reexported: string[];
  /** The modules that are imported only for what they do, as in `import "./setup.ts"`. */
  sideEffects: string[];
}

type Program = ParseResult["program"];
type TopLevel = Program["body"][number];

/** By the hash of a module. A save leaves most modules as they were. */
const known = new Memo<Syntax>();

/** `undefined` for syntax that is newer than the parser: the module has loaded, so it is not wrong. */
export function syntaxTree(source: string, jsx = false): Program | undefined {
  try {
    const options = { errorRecovery: true, attachComment: false, sourceType: "module" } as const;
    return parse(source, { ...options, plugins: ["typescript", "decorators", ...(jsx ? ["jsx" as const] : [])] })
      .program;
  } catch {
    return undefined;
  }
}

export function syntaxOf(source: string): Syntax | undefined {
  const key = hash("sha256", source);
  const syntax = known.get(key);
  if (syntax) return syntax;
  const program = syntaxTree(source) ?? syntaxTree(source, true);
  try {
    return program && known.set(key, scan(program));
  } catch (error) {
    // Generated code can nest deeper than the stack allows. The module then counts as a whole.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function scan(program: Program): Syntax {
  const finder = new UsesFinder();
  const links: Omit<Syntax, keyof Uses> = {
    statements: [],
    imports: new Map(),
    exports: new Map(),
    reexported: [],
    sideEffects: [],
  };
  for (const node of program.body) {
    const code = codeIn(node, links);
    if (!code) continue;
    const names = finder.visitStatement(code);
    if (node.type === "ExportDefaultDeclaration") {
      names.push("default");
      links.exports.set("default", "default");
    } else if (node.type === "ExportNamedDeclaration") {
      for (const name of names) links.exports.set(name, name);
    }
    // Without `export`, which changes nothing that the code does.
    links.statements.push({ start: code.start as number, end: code.end as number, names });
  }
  const topLevel = new Set([...links.imports.keys(), ...links.statements.flatMap(({ names }) => names)]);
  return { ...links, ...finder.finish(topLevel) };
}

/** Notes what a statement imports and exports, and gives the part of it that runs. */
function codeIn(
  node: TopLevel,
  { imports, exports, reexported, sideEffects }: Omit<Syntax, keyof Uses>,
): { start?: number | null; end?: number | null } | undefined {
  switch (node.type) {
    case "ImportDeclaration":
      if (node.importKind === "type") return undefined;
      if (node.specifiers.length === 0) sideEffects.push(node.source.value);
      for (const each of node.specifiers) {
        const whole = each.type === "ImportDefaultSpecifier" ? "default" : "*";
        const name = each.type === "ImportSpecifier" ? nameOf(each.imported) : whole;
        imports.set(each.local.name, { from: node.source.value, name });
      }
      return undefined;
    case "ExportAllDeclaration":
      reexported.push(node.source.value);
      return undefined;
    case "ExportNamedDeclaration":
      for (const each of node.specifiers) {
        const name = each.type === "ExportSpecifier" ? nameOf(each.local) : "*";
        exports.set(nameOf(each.exported), node.source ? { from: node.source.value, name } : name);
      }
      return node.declaration && runs(node.declaration) ? node.declaration : undefined;
    case "ExportDefaultDeclaration":
      return runs(node.declaration) ? node.declaration : undefined;
    default:
      return runs(node) ? node : undefined;
  }
}

function runs({ type, declare }: { type: string; declare?: boolean | null }): boolean {
  const typesOnly = ["TSInterfaceDeclaration", "TSTypeAliasDeclaration", "TSDeclareFunction", "EmptyStatement"];
  return !declare && !typesOnly.includes(type);
}

function nameOf(node: { name: string } | { value: string }): string {
  return "name" in node ? node.name : node.value;
}
