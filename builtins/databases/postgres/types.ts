import { bytesOf, type Cell, type Column, type ColumnKind, RawJson } from "../../../extend.ts";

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
  1560: "bits",
  1700: "decimal",
  3802: "json",
};

export function kindOfType(oid: number): ColumnKind {
  return KINDS[oid] ?? "text";
}

export const MONEY = 790;
const ONE_BYTE_CHAR = 18;
const NAME = 19;
const MAX_NAME_BYTES = 63;
const CHAR = 1042;
const VARCHAR = 1043;
const UUID = 2950;
const UUID_LENGTH = 36;
const NUMERIC = 1700;
const REAL = 700;
const BIT = 1560;
const INTERVAL = 1186;
const TIME = 1083;
const OTHER_TIMES = [1114, 1184, 1266];
const DATE_OR_ZONE = /\d{4}-\d|\d\s*([+-]\d|z|utc|gmt)/i;
const MAX_SECOND_DIGITS = 6;

/** How much of a value a type keeps. `modifier` packs the numbers in the type's parentheses, and is -1 without any. */
export function limitsOfType(oid: number, modifier: number): Omit<Column, "name" | "kind"> {
  // After a header of 4, the precision is in the high 16 bits, and the scale is the signed number in the low 11.
  if (oid === NUMERIC)
    return modifier < 0 ? {} : { precision: (modifier - 4) >> 16, scale: ((modifier - 4) << 21) >> 21 };
  if (oid === NAME) return { alters: nameFault };
  if (oid === ONE_BYTE_CHAR) return { alters: charFault };
  if (oid === REAL) return { isSingle: true };
  if (oid === BIT) return { width: Math.max(modifier, 1) };
  const scale = Math.min(modifier & 0xffff, MAX_SECOND_DIGITS);
  if (oid === TIME) return { scale, alters: timeFault };
  return oid === INTERVAL || OTHER_TIMES.includes(oid) ? { scale } : {};
}

/** The most characters that a value's text has, where the type says so. */
export function lengthOfType(oid: number | undefined, modifier: number): number | undefined {
  if (oid === UUID) return UUID_LENGTH;
  return (oid === CHAR || oid === VARCHAR) && modifier >= 0 ? modifier - 4 : undefined;
}

function nameFault(cell: string): string | undefined {
  return Buffer.byteLength(cell) > MAX_NAME_BYTES ? `is over the ${MAX_NAME_BYTES} bytes that a name keeps` : undefined;
}

/** A byte outside ASCII is written in octal. */
function charFault(cell: string): string | undefined {
  return Buffer.byteLength(cell) > 1 && !/^\\[0-3][0-7]{2}$/.test(cell)
    ? 'is over the one byte that "char" keeps'
    : undefined;
}

function timeFault(cell: string): string | undefined {
  return DATE_OR_ZONE.test(cell) ? "has a date or a zone, which the column would drop" : undefined;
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
