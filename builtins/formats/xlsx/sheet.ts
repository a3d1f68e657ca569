// Reads a sheet's XML as rows of values.
import { parseJson, Refusal } from "../../../extend.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { MAX_ROW_CHARACTERS } from "../text-file.ts";
import { damaged, type XmlHandler } from "./archive.ts";
import { type NumberFormat, timeOfSerial } from "./number-formats.ts";
import { cellText, TextRuns } from "./workbook.ts";

export const MAX_ROWS = 1_048_576;
export const MAX_COLUMNS = 16_384;
const LONG_INTEGER = /^-?[1-9]\d{15,}$/;

export interface SheetRow {
  line: number;
  /** By column, from A. It has gaps where cells are empty. A cell that has no value to give holds a `BadValue`. */
  cells: unknown[];
}

/** Columns count from 0, and lines from 1. */
export interface MergedRange {
  name: string;
  column: number;
  firstLine: number;
  lastLine: number;
}

export interface SheetContext {
  strings: string[];
  formats: NumberFormat[];
  isFrom1904: boolean;
  nulls: string[];
}

export function columnLetters(column: number): string {
  return (column < 26 ? "" : columnLetters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return column - 1;
}

export class SheetParser implements XmlHandler {
  /** The rows that are complete. The reader takes them out. */
  readonly rows: SheetRow[] = [];
  /** The cells that span several rows. The sheet lists them after its rows. */
  readonly merged: MergedRange[] = [];
  #row: SheetRow = { line: 0, cells: [] };
  #characters = 0;
  #cell = { column: -1, type: "n", style: 0, hasFormula: false, hasRuns: false };
  #value: string | undefined;
  #isInValue = false;
  #isInData = false;
  readonly #runs = new TextRuns();
  readonly #context: SheetContext;

  constructor(context: SheetContext) {
    this.#context = context;
  }

  open(tag: string, attributes: () => Record<string, string | undefined>): void {
    if (tag === "sheetData") this.#isInData = true;
    else if (tag === "mergeCell") this.#noteMerged(attributes().ref ?? "");
    if (!this.#isInData) return;
    switch (tag) {
      case "row": {
        const line = Number(attributes().r ?? this.#row.line + 1);
        if (!(line > this.#row.line)) throw damaged(`row ${line} comes after row ${this.#row.line}`);
        this.#row = { line, cells: [] };
        this.#cell.column = -1;
        this.#characters = 0;
        return;
      }
      case "c": {
        const { r, t = "n", s = 0 } = attributes();
        const column = r === undefined ? this.#cell.column + 1 : columnOf(r);
        if (!(column >= 0 && column < MAX_COLUMNS)) throw damaged(`row ${this.#row.line} has a cell in no column`);
        this.#cell = { column, type: t, style: Number(s), hasFormula: false, hasRuns: false };
        this.#value = undefined;
        return;
      }
      case "v":
        this.#value = "";
        this.#isInValue = true;
        return;
      case "f":
        this.#cell.hasFormula = true;
        return;
      case "is":
        this.#cell.hasRuns = true;
        return;
      default:
        this.#runs.open(tag);
    }
  }

  text(text: string): void {
    if (!this.#isInData) return;
    this.#characters += text.length;
    if (this.#characters > MAX_ROW_CHARACTERS) {
      throw new Refusal("too-large", `row ${this.#row.line} is longer than ${MAX_ROW_CHARACTERS} characters`);
    }
    if (this.#isInValue) this.#value += text;
    else this.#runs.text(text);
  }

  close(tag: string): void {
    if (!this.#isInData) return;
    if (tag === "v") this.#isInValue = false;
    else if (tag === "c") this.#endCell();
    else if (tag === "row") this.rows.push(this.#row);
    else if (tag === "sheetData") this.#isInData = false;
    else this.#runs.close(tag);
  }

  #endCell(): void {
    const value = this.#cell.hasRuns ? this.#runs.take() : this.#storedValue();
    if (value === null || (typeof value === "string" && this.#context.nulls.includes(value))) return;
    this.#row.cells[this.#cell.column] = value;
  }

  #storedValue(): unknown {
    const { type, hasFormula } = this.#cell;
    const value = this.#value;
    if (value !== undefined && (type === "str" || type === "inlineStr")) return cellText(value);
    if (!value?.trim()) {
      return hasFormula ? this.#bad("is a formula that was never calculated. Open and save the workbook") : null;
    }
    switch (type) {
      case "s": {
        const text = this.#context.strings[Number(value)];
        if (text === undefined) throw damaged(`row ${this.#row.line} refers to text that the workbook lacks`);
        return text;
      }
      case "b":
        return /^(1|true)$/i.test(value.trim());
      case "e":
        return this.#context.nulls.includes(value) ? null : this.#bad(`holds the error ${value.slice(0, 40)}`);
      case "d":
        return value.replace(/^T/, "");
      default:
        return this.#number(value);
    }
  }

  #number(text: string): unknown {
    const number = Number(text);
    if (!Number.isFinite(number)) return this.#bad("is marked as a number, but is none");
    const format = this.#context.formats[this.#cell.style] ?? "number";
    if (format === "number") return LONG_INTEGER.test(text) ? parseJson(text, "value") : number;
    if (typeof format === "object") {
      return Number.isSafeInteger(number) && number >= 0 ? String(number).padStart(format.digits, "0") : number;
    }
    return timeOfSerial(number, format, this.#context.isFrom1904) ?? this.#bad("is formatted as a date, but is no day");
  }

  #bad(fault: string): BadValue {
    const letters = columnLetters(this.#cell.column);
    return new BadValue(`column ${letters}`, fault, `cell ${letters}${this.#row.line} ${fault}`);
  }

  #noteMerged(name: string): void {
    const [firstLine = 0, lastLine = 0] = name.match(/\d+/g)?.map(Number) ?? [];
    if (this.merged.length >= MAX_ROWS) throw new Refusal("too-large", `the sheet has over ${MAX_ROWS} merged cells`);
    if (lastLine > firstLine) this.merged.push({ name, column: columnOf(name), firstLine, lastLine });
  }
}
