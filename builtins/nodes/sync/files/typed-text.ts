// Text that goes to a file's column of numbers or times is read as it would be for a table's.
import { type Column, type FileColumn, RawJson } from "../../../../extend.ts";
import { postgresDatabase } from "../../../databases/postgres/database.ts";
import { type CellOptions, cellMaker } from "../cells.ts";
import type { Row } from "../declare-steps.ts";
import type { Item } from "../items.ts";

export type TextReading = Pick<CellOptions, "spelling" | "textIsJsonString">;

const KEEPS_TEXT = /^(text|binary|bits|array)$/;

/** `given` are the rows' columns. The function throws `BadValue`. There is none if no column needs it. */
export function typedTextReader(
  types: Column[],
  given: FileColumn[],
  reading: TextReading,
): ((row: Row, item: Item) => Row) | undefined {
  // Like a typed file, PostgreSQL has instants and true booleans.
  const options = { ...reading, dialect: postgresDatabase.dialect, rounded: [], timeZone: undefined };
  const kinds = new Map(given.map(({ name, kind }) => [name, kind]));
  const columns = types
    .filter(({ name, kind }) => !KEEPS_TEXT.test(kind) && kinds.get(name) !== kind)
    .map(({ name, kind }) => {
      const column = { name, kind, type: kind, hasDefault: false, isGenerated: false };
      return { name, kind, make: cellMaker(column, { ...options, sourceColumn: () => undefined }) };
    });
  if (columns.length === 0) return undefined;
  return (row, item) => {
    const typed = { ...row };
    for (const { name, kind, make } of columns) {
      const value = row[name];
      if (typeof value !== "string" && !(value instanceof Date)) continue;
      const cell = make(value, item);
      typed[name] = cell === null ? null : typedValue(cell, kind);
    }
    return typed;
  };
}

function typedValue(cell: string, kind: Column["kind"]): unknown {
  if (kind === "boolean") return cell === "1";
  if (kind === "json") return new RawJson(cell);
  // Only in UTC is an instant left without its offset.
  if (kind !== "instant" || /Z$|:\d\d(\.\d+)?[+-]\d\d|BC$|infinity$/.test(cell)) return cell;
  return cell.includes("T") ? `${cell}Z` : `${cell}T00:00:00Z`;
}
