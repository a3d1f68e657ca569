// Reads text as the number, boolean or time that a schema's field or a target's column wants.
import type { FileHabits } from "../../../definitions/kinds/sync.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { Ambiguity, valueInWords } from "../../../rules/tabular/ambiguity.ts";
import { ColumnHabits, readBoolean } from "../../../rules/tabular/column-habits.ts";
import { instantOfWall, wallAt } from "../../../rules/time/zone.ts";
import { BadValue, type Item, type Source } from "./items.ts";

const INTEGER = /^-?\d+$/;
const NOT_FINITE = /^(nan|[-+]?infinity)$/i;
// Years past 9999, offsets with seconds, BC and infinity are PostgreSQL's.
const ISO = /^(\d{4,}-\d\d-\d\d)(?:T(\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d(?::\d\d)?)?)?(?: BC)?$|^-?infinity$/;

export class Spelling {
  /** The zone of times that name none. */
  readonly timeZone: string;
  readonly #given: FileHabits;
  readonly #csv: () => Source["csv"];
  readonly #habits = new Map<string | number, ColumnHabits>();

  constructor(timeZone: string, given: FileHabits = {}, csv: () => Source["csv"] = () => undefined) {
    this.timeZone = timeZone;
    this.#given = given;
    this.#csv = csv;
  }

  /** With a decimal point and no grouping. */
  number(text: string, column: string, item: Item): string {
    if (INTEGER.test(text)) return text;
    try {
      return this.#habitsOf(text, column, item).number(text, item.line);
    } catch (error) {
      if (NOT_FINITE.test(text)) return text;
      throw badValue(error, text, column, item);
    }
  }

  integer(text: string, column: string, item: Item): string {
    if (INTEGER.test(text)) return text;
    const whole = this.number(text, column, item).replace(/\.0+$/, "");
    if (INTEGER.test(whole)) return whole;
    throw new BadValue(
      column,
      "is not a whole number",
      `${column}: ${valueInWords(text, undefined)} is not a whole number`,
    );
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
      return this.#habitsOf(text, column, item).dateTime(text, item.line);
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

  /** A CSV file's habits hold for its own cells, and not for text that a step has made. */
  #habitsOf(text: string, column: string, { cells }: Item): ColumnHabits {
    const index = cells?.indexOf(text) ?? -1;
    let habits = this.#habits.get(index < 0 ? column : index);
    if (!habits) {
      const given = cells && index < 0 ? { dateOrder: this.#given.dateOrder } : this.#given;
      const sample = this.#csv()?.sample.flatMap((row) => row[index] ?? []);
      habits = new ColumnHabits({ ...given, trustsPoint: index < 0 || this.#csv()?.separator !== ";" }, sample);
      this.#habits.set(index < 0 ? column : index, habits);
    }
    return habits;
  }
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
