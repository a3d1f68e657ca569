// A column is spelled one way throughout, so a value that can be read only one way settles those that cannot.
import { Refusal } from "../refusal.ts";
import { Ambiguity, valueInWords } from "./ambiguity.ts";
import { type DateOrder, dateOrderShown, readDateTime } from "./dates.ts";
import { type DecimalMark, decimalMarkShown, readNumber } from "./numbers.ts";

const PLAIN_DECIMAL = /^-?\d+\.\d+$/;
const POINT_OR_THOUSANDS = /^[-+]?[1-9]\d{0,2}\.\d{3}$/;

/** The habits of one column. */
export class ColumnHabits {
  readonly #orders = new Evidence<DateOrder>("dateOrder");
  readonly #marks = new Evidence<DecimalMark>("decimalMark");
  readonly #given: GivenHabits;

  /** `sample` is some of the column's values, to look ahead with. */
  constructor(given: GivenHabits, sample: string[] = []) {
    this.#given = given;
    for (const text of sample) {
      this.#orders.note(dateOrderShown(text), text, undefined);
      this.#marks.note(decimalMarkShown(text), text, undefined);
    }
  }

  dateTime(text: string, line: number): string {
    if (this.#given.dateOrder) return readDateTime(text, { dateOrder: this.#given.dateOrder, line });
    const shown = dateOrderShown(text);
    const isPlain = /^\s*\d{4}|\p{L}{3}/u.test(text);
    this.#orders.note(shown, text, line);
    return readDateTime(text, { dateOrder: shown ?? (isPlain ? undefined : this.#orders.relyOn()), line });
  }

  number(text: string, line: number): string {
    const { decimalMark, trustsPoint } = this.#given;
    const mayBeThousands = text[text.length - 4] === "." && POINT_OR_THOUSANDS.test(text);
    if (decimalMark !== "," && !mayBeThousands && PLAIN_DECIMAL.test(text)) {
      this.#marks.note(".", text, line);
      return text;
    }
    if (decimalMark) return readNumber(text, { decimalMark, line });
    const shown = decimalMarkShown(text);
    this.#marks.note(shown, text, line);
    const settled =
      shown ?? (/[.,]/.test(text) ? this.#marks.relyOn(mayBeThousands && trustsPoint ? "." : undefined) : undefined);
    return readNumber(text, { decimalMark: settled, line });
  }
}

export interface GivenHabits {
  dateOrder?: DateOrder | undefined;
  decimalMark?: DecimalMark | undefined;
  /** 1.234 is a decimal unless its column shows otherwise. Not so in files that use semicolons to free the comma. */
  trustsPoint: boolean;
}

class Evidence<Habit extends string> {
  readonly #option: string;
  readonly #shown = new Set<Habit>();
  #reliedOn: Habit | undefined;

  constructor(option: string) {
    this.#option = option;
  }

  note(habit: Habit | undefined, text: string, line: number | undefined): void {
    if (habit === undefined) return;
    if (this.#reliedOn !== undefined && habit !== this.#reliedOn) {
      const fault = `needs ${this.#option} "${habit}", but earlier values of its column were read with "${this.#reliedOn}"`;
      throw new Ambiguity(`${valueInWords(text, line)} ${fault}`, `Set ${this.#option}.`);
    }
    this.#shown.add(habit);
  }

  relyOn(assumed?: Habit): Habit | undefined {
    if (this.#shown.size <= 1) this.#reliedOn ??= [...this.#shown][0] ?? assumed;
    return this.#reliedOn;
  }
}

const BOOLEANS = { true: /^\s*(true|t|yes|y|on|1)\s*$/i, false: /^\s*(false|f|no|n|off|0)\s*$/i };

export function readBoolean(text: string, line: number): boolean {
  if (BOOLEANS.true.test(text)) return true;
  if (BOOLEANS.false.test(text)) return false;
  throw new Refusal("invalid", `${valueInWords(text, line)} is neither true nor false`, {
    fix: "Write true or false.",
  });
}
