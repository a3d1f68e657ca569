// What 01/02/2027 or 1.000 means comes from the declaration, or from the values of its own column.
// Another column can raise a doubt, but never settles one.
import { columnKey } from "../../formats/csv/layout.ts";
import { Ambiguity, valueInWords } from "../../formats/spelling/ambiguity.ts";
import { ColumnHabits, mayBeThousands } from "../../formats/spelling/column-habits.ts";
import { type DateOrder, readDateTime } from "../../formats/spelling/dates.ts";
import { type DecimalMark, decimalMarkShown, readNumber } from "../../formats/spelling/numbers.ts";
import type { Row } from "./declare-steps.ts";
import type { Item } from "./items.ts";

export interface DeclaredSpelling {
  /** Settles dates such as 01/02/2027. */
  dateOrder?: DateOrder;
  /** Settles numbers such as 1,234. */
  decimalMark?: DecimalMark;
}

/** The start of a source file, to look ahead with. */
export interface FileSample {
  rows: Row[];
  mayHaveDecimalCommas: boolean;
  /** The columns that the format knows to hold numbers, whose text is not spelled by people. */
  numberColumns: string[];
  /** A column's name before the steps renamed it. */
  nameInFile(column: string): string;
}

const NUMBER_WITH_UNIT = /^[^\d]{0,4}(\d[\d. ]*,\d+)[^\d]{0,4}$/;
const DOTTED_DATE = /^\d\d?\.\d\d?\.\d{4}\b/;
const SMALL_INTEGER = /^[-+]?[1-9]\d{0,2}$/;

class Column extends ColumnHabits {
  hasLookedAhead = false;
  /** Beside 17 and 250, 1.250 is more likely a count than a decimal. */
  hasIntegers = false;
}

export class ColumnSpellings {
  readonly #declared: DeclaredSpelling;
  readonly #sample: () => FileSample | undefined;
  readonly #columns = new Map<string, Column>();
  #hasCommaHabits: boolean | undefined;
  #lastSample: FileSample | undefined;

  /** A database has no `sample`. */
  constructor(declared: DeclaredSpelling, sample: () => FileSample | undefined) {
    this.#declared = declared;
    this.#sample = sample;
  }

  dateTime(text: string, name: string, item: Item): string {
    const { dateOrder } = this.#declared;
    if (dateOrder) return readDateTime(text, { dateOrder, line: item.line });
    const column = this.#column(name);
    this.#lookAhead(column, text, name, item);
    return column.dateTime(text, item.line);
  }

  /** `isWhole`: a whole number is wanted, so nothing suggests that 1.000 has decimals. */
  number(text: string, name: string, item: Item, isWhole: boolean): string {
    const { decimalMark } = this.#declared;
    const { line } = item;
    const column = this.#column(name);
    if (decimalMark !== "," && column.takesAsIs(text, line)) return text;
    const sample = this.#sample();
    if (!sample) return column.number(text, line, true);
    if (sample.numberColumns.some((typed) => item.row[typed] === text)) return text;
    if (decimalMark === "," && text.includes(".") && !isInRow(text, item.row)) return madeByStep(column, text, line);
    if (decimalMark) return readNumber(text, { decimalMark, line });
    this.#lookAhead(column, text, name, item);
    const assumesPoint = mayBeThousands(text) && !isWhole && !column.hasIntegers && !this.#showsCommaHabits(sample);
    const number = column.number(text, line, assumesPoint);
    if (!this.#hasCommaHabits && text.includes(",") && decimalMarkShown(text) === ",")
      this.#noteDecimalComma(text, line);
    return number;
  }

  #column(name: string): Column {
    // A pattern's files may come from different senders, so one settles nothing for the next.
    const sample = this.#sample();
    if (sample !== this.#lastSample) {
      this.#lastSample = sample;
      this.#columns.clear();
      this.#hasCommaHabits = undefined;
    }
    let column = this.#columns.get(name);
    if (!column) {
      column = new Column();
      this.#columns.set(name, column);
    }
    return column;
  }

  #lookAhead(column: Column, text: string, name: string, { row }: Item): void {
    const sample = column.hasLookedAhead ? undefined : this.#sample();
    const origin = sample && originOf(text, sample.nameInFile(name), row);
    if (!sample || origin === undefined) return;
    const values = sample.rows.map((each) => each[origin]).filter((value) => typeof value === "string");
    column.hasLookedAhead = true;
    column.hasIntegers = values.some((value) => SMALL_INTEGER.test(value));
    column.lookAhead(values);
  }

  #showsCommaHabits({ rows, mayHaveDecimalCommas }: FileSample): boolean {
    this.#hasCommaHabits ??= mayHaveDecimalCommas || rows.some((row) => Object.values(row).some(suggestsDecimalCommas));
    return this.#hasCommaHabits;
  }

  /** A decimal comma past the sample puts in doubt what was assumed before it. */
  #noteDecimalComma(text: string, line: number): void {
    this.#hasCommaHabits = true;
    const [name] = [...this.#columns].find(([, column]) => column.hasAssumedPoint) ?? [];
    if (name === undefined) return;
    const fault = `has a decimal comma, so numbers such as 1.234 in "${name}" could be thousands`;
    throw new Ambiguity(`${valueInWords(text, line)} ${fault}`, 'Set decimalMark to "." or ",".');
  }
}

/** The file's column that a text was taken from, whole or in part, if that is certain. */
function originOf(text: string, nameInFile: string, row: Row): string | undefined {
  const holders = Object.keys(row).filter((name) => typeof row[name] === "string" && row[name].includes(text));
  const named =
    holders.find((name) => name === nameInFile) ?? holders.find((name) => columnKey(name) === columnKey(nameInFile));
  return named ?? (holders.length === 1 ? holders[0] : undefined);
}

/** A step that strips a unit, a sign or spaces leaves the digits as the file spells them. */
function isInRow(text: string, row: Row): boolean {
  const digits = /\d[\d.,]*/.exec(text)?.[0] ?? text;
  return Object.values(row).some((value) => typeof value === "string" && value.includes(digits));
}

/** Code writes decimal points, whatever the file does. Only the text that the step makes can show which this is. */
function madeByStep(column: Column, text: string, line: number): string {
  try {
    return column.number(text, line, false);
  } catch (error) {
    if (!(error instanceof Ambiguity)) throw error;
    throw new Ambiguity(
      `${error.message}, since a step made it`,
      "Have the step give a number, or keep the decimal comma.",
    );
  }
}

function suggestsDecimalCommas(value: unknown): boolean {
  if (typeof value !== "string" || value.length > 40) return false;
  return DOTTED_DATE.test(value) || decimalMarkShown(NUMBER_WITH_UNIT.exec(value)?.[1] ?? "") === ",";
}
