// Turns a row's values into the text that a database reads for each kind of column.

import {
  type Cell,
  type Column,
  type Dialect,
  hexOf,
  RawJson,
  Refusal,
  stringifyJson,
  type TableColumn,
} from "../../../extend.ts";
import { arrayText, elementsOf, mapElements } from "./array-text.ts";
import { BadValue, type Item } from "./items.ts";
import { cutSeconds, fitsFloat, fitsFractions, fitsScale, withoutNoise } from "./precision.ts";
import { isBlank } from "./schema-fields.ts";
import { hasOffset, type Spelling, wholeNumber, withoutTime } from "./spelling.ts";

export type CellMaker = (value: unknown, item: Item) => Cell;
type PresentCellMaker = (value: NonNullable<unknown>, item: Item) => string;

export interface CellOptions {
  dialect: Dialect;
  spelling: Spelling;
  /** Whether text bound for a JSON column is a JSON string, as in JSON Lines, or is itself JSON. */
  textIsJsonString: boolean;
  /** The columns that may drop digits. */
  rounded: TableColumn[];
  /** The zone that the table's zoneless times are in, if the declaration gives one. */
  timeZone: string | undefined;
  /** The source's typed column of this name. The text of bits or of money is not spelled as other numbers are. */
  sourceColumn(name: string): Column | undefined;
}

// Far quicker to look for than one that lacks its pair.
const SURROGATE = /[\ud800-\udfff]/;
const HEX = /^\\x[\da-f]*$/i;
const CURRENCY_SIGN = /\p{Sc}/u;
const DIGITS = /^\d+$/;
/** A zone could carry a time in the first or last year out of range, so those and BC are left to the database. */
const ORDINARY_YEAR = /^(?!0001|9999)\d{4}-[^ ]*$/;
const DATE_LENGTH = "yyyy-MM-dd".length;

/** A value as text, where nothing says what kind it should be. */
export function textOf(value: NonNullable<unknown>, column: string): string {
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof RawJson) return value.text;
  if (value instanceof Uint8Array) return hexOf(value);
  if (!(value instanceof Date)) return stringifyJson(value);
  if (Number.isNaN(value.getTime())) throw new BadValue(column, "is an invalid Date");
  return value.toISOString();
}

/** `field` is the column's name in the row. */
export function cellMaker(column: TableColumn, options: CellOptions, field = column.name): CellMaker {
  const make = checked(
    column,
    options.rounded.includes(column),
    presentCellMaker(column, options, options.sourceColumn(field)),
  );
  const keepsBlank =
    (column.kind === "text" && !column.hasNoBlank) ||
    column.kind === "binary" ||
    (column.kind === "json" && options.textIsJsonString);
  // MariaDB would store the current time.
  const refusesNull = column.isRequired && column.kind === "instant" && !options.dialect.hasTimeZones;
  return (value, item) => {
    const isEmpty =
      value === null || value === undefined || (!keepsBlank && typeof value === "string" && isBlank(value));
    if (!isEmpty) return make(value, item);
    if (refusesNull) throw new BadValue(column.name, "has no value, and the column is NOT NULL");
    return null;
  };
}

/** Refuses the cells that the database would take and change. */
function checked(column: TableColumn, isRounded: boolean, make: PresentCellMaker): PresentCellMaker {
  const { name, kind, scale, isSingle = false, alters } = column;
  const isNumber = kind === "decimal" || kind === "float";
  if (scale === undefined && kind !== "float" && !alters) return make;

  function fits(cell: string): boolean {
    if (!isNumber) return scale === undefined || fitsFractions(cell, scale);
    return (scale === undefined || fitsScale(cell, scale)) && (kind !== "float" || fitsFloat(cell, isSingle));
  }
  return (value, item) => {
    const cell = make(value, item);
    const fault = alters && (kind === "array" ? elementsOf(cell).map(alters).find(Boolean) : alters(cell));
    if (fault) throw new BadValue(name, fault, `${name}: ${JSON.stringify(cell.slice(0, 80))} ${fault}`);
    if (fits(cell)) return cell;
    if (isRounded) return isNumber ? cell : cutSeconds(cell, scale ?? 0);
    if (typeof value === "number" && !Number.isInteger(value) && fits(withoutNoise(value))) return cell;
    const lost = "has more digits than the column keeps";
    throw new BadValue(name, lost, `${name}: ${cell.slice(0, 80)} ${lost}. Widen the column, or list it in round`);
  };
}

function presentCellMaker(column: TableColumn, options: CellOptions, source: Column | undefined): PresentCellMaker {
  const { name, kind } = column;
  const isBitString = source?.kind === "bits";
  const { dialect, spelling, textIsJsonString } = options;
  switch (kind) {
    case "integer":
    case "bigint":
      return (value, item) => {
        if (Number.isSafeInteger(value) || typeof value === "boolean") return String(Number(value));
        // A large double's shortest text is not its value.
        if (Number.isInteger(value)) return String(BigInt(value as number));
        if (isBitString && typeof value === "string") return String(numberOfBits(value, name));
        return typeof value === "string" ? spelling.integer(value, name, item) : wholeNumber(textOf(value, name), name);
      };
    case "decimal":
    case "float":
      return (value, item) => {
        if (typeof value !== "string") return typeof value === "boolean" ? String(Number(value)) : textOf(value, name);
        if (isBitString) return String(numberOfBits(value, name));
        if (source?.isMoney) return spelling.number(value.replace(CURRENCY_SIGN, "").replaceAll(",", ""), name, item);
        return spelling.number(column.type === "money" ? value.replace(CURRENCY_SIGN, "") : value, name, item);
      };
    case "boolean":
      return (value, item) => {
        if (dialect.booleansAreIntegers && /^-?\d+$/.test(String(value))) return String(value);
        return (typeof value === "boolean" ? value : spelling.boolean(textOf(value, name), name, item)) ? "1" : "0";
      };
    case "date":
    case "timestamp":
    case "instant":
      return timeMaker(column, options);
    case "json":
      return (value) => {
        if (typeof value === "string" && !textIsJsonString) return value;
        return value instanceof RawJson ? value.text : stringifyJson(value);
      };
    case "binary":
      return (value) => {
        const text = textOf(value, name);
        const isScalar =
          typeof value === "object" ? value instanceof RawJson && DIGITS.test(text) : typeof value !== "string";
        if (isScalar) throw new BadValue(name, "takes bytes or text, not a number or a boolean");
        return HEX.test(text) && text.length % 2 === 0 ? text : hexOf(Buffer.from(text));
      };
    case "bits":
      return bitsMaker(column, spelling, isBitString);
    case "array":
      return arrayMaker(column, options);
    case "text":
      return (value) => {
        const text = textOf(value, name);
        if (SURROGATE.test(text) && /\p{Cs}/u.test(text)) throw new BadValue(name, "holds half of a surrogate pair");
        return text;
      };
  }
}

/** Zones are applied here. A database would drop an offset, or apply rules of its own. */
function timeMaker({ name, kind }: TableColumn, { dialect, spelling, timeZone }: CellOptions): PresentCellMaker {
  const zone = timeZone ?? spelling.timeZone;
  // Such a database's users keep their times in UTC as often as in their own zone.
  const isZoneUnknown = !dialect.hasTimeZones && timeZone === undefined && zone !== "UTC";
  return (value, item) => {
    const iso = spelling.dateTime(textOf(value, name), name, item);
    if (kind === "instant") {
      if (!dialect.hasTimeZones) return spelling.wallTime(iso, "UTC", name);
      const needsZone = spelling.timeZone !== "UTC" && !hasOffset(iso) && ORDINARY_YEAR.test(iso);
      return needsZone ? `${spelling.wallTime(iso, "UTC", name)}Z` : iso;
    }
    if (iso.length === DATE_LENGTH) return iso;
    const isInstant = hasOffset(iso);
    if (kind === "date") return withoutTime(isInstant ? spelling.wallTime(iso, spelling.timeZone, name) : iso);
    if (isInstant && isZoneUnknown) {
      throw new Refusal("invalid", `The column "${name}" has no zone, and ${iso} is an instant. Nothing was loaded.`, {
        fix: `Say which zone the column is kept in: in to, set timeZone to "UTC" or "${zone}".`,
      });
    }
    return isInstant ? spelling.wallTime(iso, zone, name) : iso;
  };
}

function arrayMaker(column: TableColumn, options: CellOptions): PresentCellMaker {
  const { name, elementKind: kind } = column;
  const isOfTimes = kind === "date" || kind === "timestamp" || kind === "instant";
  const makeTime = isOfTimes ? timeMaker({ ...column, kind }, options) : undefined;
  return (value, item) => {
    const text = Array.isArray(value) ? arrayText(value, (element) => textOf(element, name)) : textOf(value, name);
    // Only PostgreSQL writes BC, and it reads its own spelling.
    return makeTime ? mapElements(text, (time) => (time.endsWith(" BC") ? time : makeTime(time, item))) : text;
  };
}

function bitsMaker({ name, width = 1 }: TableColumn, spelling: Spelling, isBitString: boolean): PresentCellMaker {
  function numberOf(value: NonNullable<unknown>, item: Item): bigint {
    const text = textOf(value, name).trim();
    if (HEX.test(text) && text.length % 2 === 0) return BigInt(`0x0${text.slice(2)}`);
    if (typeof value === "string" && /^[01]+$/.test(text)) {
      // One digit for each bit is how PostgreSQL writes them. As a decimal number, that many would not fit.
      if (isBitString || text.length === width || text.startsWith("0")) return numberOfBits(text, name);
    }
    return BigInt(DIGITS.test(text) ? text : spelling.boolean(text, name, item));
  }
  return (value, item) => {
    const bits = numberOf(value, item).toString(2);
    if (bits.length > width) throw new BadValue(name, `does not fit in ${width} bits`);
    return bits.padStart(width, "0");
  };
}

function numberOfBits(text: string, column: string): bigint {
  if (!/^[01]+$/.test(text)) throw new BadValue(column, "is not a string of bits");
  return BigInt(`0b${text}`);
}
