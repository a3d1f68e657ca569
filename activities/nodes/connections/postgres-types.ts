import { RawJson } from "./raw-json.ts";
import { bytesOf, type Cell, type ColumnKind } from "./session.ts";

const KINDS: Record<number, ColumnKind> = {
  16: "boolean",
  17: "binary",
  20: "bigint",
  21: "integer",
  23: "integer",
  114: "json",
  700: "float",
  701: "float",
  1082: "date",
  1114: "timestamp",
  1184: "instant",
  1700: "decimal",
  3802: "json",
};

export function kindOfType(oid: number): ColumnKind {
  return KINDS[oid] ?? "text";
}

/** What JavaScript cannot hold exactly stays text. */
export function valueOfText(text: Cell, kind: ColumnKind | undefined): unknown {
  if (text === null) return null;
  switch (kind) {
    case "integer":
    case "float":
      return Number(text);
    case "boolean":
      return text === "t";
    case "timestamp":
      return text.replace(" ", "T");
    case "instant":
      return text.replace(" ", "T").replace(/[+-]\d\d$/, "$&:00");
    case "json":
      return new RawJson(text);
    case "binary":
      return bytesOf(text);
    default:
      return text;
  }
}
