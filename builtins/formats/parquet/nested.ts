// Lists, maps and structs, which are read as JSON's arrays and objects.
import type { SchemaTree } from "hyparquet";
import { assembleColumn } from "hyparquet/src/assemble.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { isMapLike } from "hyparquet/src/schema.js";
import { parseJson, RawJson } from "../../../extend.ts";
import { decoding, logicalTypeOf, tooLarge, unsupported } from "./footer.ts";
import type { Leaf, Page } from "./pages.ts";

const MAX_DEPTH = 100;
const MAX_GROUP_BYTES = 256 * 1024 * 1024;
/** What a decoded value takes beside its own bytes. */
const VALUE_BYTES = 16;

/** The path to each part that holds values, in the order in which a row group has them. */
export function leafPaths(path: SchemaTree[]): SchemaTree[][] {
  const node = path.at(-1) as SchemaTree;
  if (node.children.length === 0) return [path];
  const where = `in the column "${node.path[0]}"`;
  const type = logicalTypeOf(node.element)?.type;
  if (type !== undefined && type !== "LIST" && type !== "MAP") throw unsupported(`the type ${type} ${where}`);
  if (path.length > MAX_DEPTH) throw unsupported(`nesting over ${MAX_DEPTH} deep ${where}`);
  if (node.children.some(({ element }) => element.name === "__proto__")) throw unsupported(`"__proto__" ${where}`);
  if (isMapLike(node) && node.children[0]?.children[0]?.children.length) throw unsupported(`nested map keys ${where}`);
  return node.children.flatMap((child) => leafPaths([...path, child]));
}

/** One page for the whole row group: the pages of a column's parts end at different rows. */
export async function* nestedPages(
  column: SchemaTree,
  parts: { leaf: Leaf; pages: AsyncIterable<Page> }[],
  rows: number,
): AsyncGenerator<Page, void> {
  const name = `the column "${column.element.name}"`;
  const decoded: Parameters<typeof assembleColumn>[1] = new Map();
  let bytes = 0;
  for (const { leaf, pages } of parts) {
    const [data, definitions, repetitions]: [unknown[][], Uint8Array[], Uint8Array[]] = [[], [], []];
    const toJson = jsonMaker(leaf);
    for await (const { stored, decode, valueBytes, definitionLevels = [], repetitionLevels = [] } of pages) {
      bytes += stored.length * (valueBytes + VALUE_BYTES) + definitionLevels.length;
      if (bytes > MAX_GROUP_BYTES) throw tooLarge(`a row group of ${name}`, MAX_GROUP_BYTES);
      data.push(decoding(name, () => Array.from(stored, (value) => toJson(decode(value)))));
      definitions.push(Uint8Array.from(definitionLevels));
      repetitions.push(Uint8Array.from(repetitionLevels));
    }
    const levels = { definitionLevels: Buffer.concat(definitions), repetitionLevels: Buffer.concat(repetitions) };
    decoded.set((leaf.path.at(-1) as SchemaTree).path.join("."), { data, skipped: 0, ...levels });
  }
  const stored = decoding(name, () => assembleColumn(column, decoded, DEFAULT_PARSERS, 0, rows));
  yield { stored, decode: (value) => value, valueBytes: bytes / rows };
}

function jsonMaker({ column, path }: Leaf): (value: unknown) => unknown {
  const [map, entry, node] = path.slice(-3);
  const isKey = path.length > 3 && map !== undefined && isMapLike(map) && entry?.children[0] === node;
  if (isKey) return (key) => keyText(key, column.name);
  if (column.kind === "bigint" || column.kind === "decimal") return (text) => parseJson(text as string, "value");
  return (value) => value;
}

function keyText(key: unknown, column: string): string {
  if (key === "__proto__") throw unsupported(`the map key "__proto__" in the column "${column}"`);
  if (key instanceof Buffer) return `\\x${key.toString("hex")}`;
  return key instanceof RawJson ? key.text : String(key);
}
