// Reads text as the number, boolean or time that a schema's field or a target's column wants.

import { instantOfWall, Refusal, wallAt } from "../../../extend.ts";
import { Ambiguity, valueInWords } from "../../formats/spelling/ambiguity.ts";
import { readBoolean } from "../../formats/spelling/column-habits.ts";
import { ColumnSpellings, type DeclaredSpelling, type FileSample } from "./column-spellings.ts";
import { BadValue, type Item } from "./items.ts";

const INTEGER = /^-?\d+$/;
const NOT_FINITE = /^(nan|[-+]?infinity)$/i;
// Years past 9999, offsets with seconds, BC and infinity are PostgreSQL's.
const ISO = /^(\d{4,}-\d\d-\d\d)(?:T(\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d(?::\d\d)?)?)?(?: BC)?$|^-?infinity$/;

export class Spelling {
  /** The zone of times that name none. */
  readonly timeZone: string;
  readonly #columns: ColumnSpellings;

  constructor(
    timeZone: string,
    declared: DeclaredSpelling = {},
    sample: () => FileSample | undefined = () => undefined,
  ) {
    this.timeZone = timeZone;
    this.#columns = new ColumnSpellings(declared, sample);
  }

  /** With a decimal point and no grouping. `isWhole`: only a whole number will do. */
  number(text: string, column: string, item: Item, isWhole = false): string {
    if (INTEGER.test(text)) return text;
    try {
      return this.#columns.number(text, column, item, isWhole);
    } catch (error) {
      if (NOT_FINITE.test(text)) return text;
      throw badValue(error, text, column, item);
    }
  }

  integer(text: string, column: string, item: Item): string {
    return INTEGER.test(text) ? text : wholeNumber(this.number(text, column, item, true), column, text);
  }

  boolean(text: string, column: string, item: Item): boolean {
    try {
      return readBoolean(text, item.line);
    } catch (error) {
      throw badValue(error, text, column, item);
    }
  }

  /** ISO 8601, with as much as the text has. Text that already has that form is not checked. */
  dateTime(text: string, column: string, item: Item): string {
    if (ISO.test(text)) return text;
    try {
      return this.#columns.dateTime(text, column, item);
    } catch (error) {
      throw badValue(error, text, column, item);
    }
  }

  /** What the clocks of `zone` show at the time, with every digit of its fraction. */
  wallTime(iso: string, zone: string, column: string): string {
    const [, date, time = "00:00:00", fraction = "", offset] = ISO.exec(iso) ?? [];
    const wall = Date.parse(`${date}T${time}Z`);
    if (Number.isNaN(wall) || iso.endsWith("BC") || new Date(wall).getUTCDate() !== Number(date?.slice(-2))) {
      throw new BadValue(
        column,
        "is not a time that can be held",
        `${column}: "${iso}" is not a time that can be held`,
      );
    }
    const instant = offset ? wall - offsetMs(offset) : instantOfWall(wall, this.timeZone);
    return new Date(zone === "UTC" ? instant : wallAt(instant, zone)).toISOString().slice(0, 19) + fraction;
  }
}

/** For a number that is written as JSON and code write it, whatever the file's text looks like. */
export function wholeNumber(number: string, column: string, written = number): string {
  const whole = number.replace(/\.0+$/, "");
  if (INTEGER.test(whole)) return whole;
  const fault = "is not a whole number";
  throw new BadValue(column, fault, `${column}: ${valueInWords(written, undefined)} ${fault}`);
}

export function hasOffset(iso: string): boolean {
  return ISO.exec(iso)?.[4] !== undefined;
}

export function withoutTime(iso: string): string {
  return iso.length === 10 ? iso : iso.replace(/T\S*/, "");
}

function offsetMs(offset: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = offset === "Z" ? [] : offset.slice(1).split(":").map(Number);
  return (offset[0] === "-" ? -1000 : 1000) * (hours * 3600 + minutes * 60 + seconds);
}

function badValue(error: unknown, text: string, column: string, { line }: Item): unknown {
  if (error instanceof Ambiguity) return new Ambiguity(`Column "${column}", ${error.message}.`, error.fix ?? "");
  if (!(error instanceof Refusal)) return error;
  const fault = error.message.slice(valueInWords(text, line).length + 1);
  return new BadValue(column, fault, `${column}: ${valueInWords(text, undefined)} ${fault}`);
}
