// A column is spelled one way throughout, so a value that can be read only one way settles those that cannot.
import { Refusal } from "../../../extend.ts";
import { Ambiguity, valueInWords } from "./ambiguity.ts";
import { type DateOrder, dateOrderShown, readDateTime } from "./dates.ts";
import { type DecimalMark, decimalMarkShown, readNumber } from "./numbers.ts";

const PLAIN_DECIMAL = /^-?\d+\.\d+$/;
const POINT_OR_THOUSANDS = /^[-+]?[1-9]\d{0,2}\.\d{3}$/;

/** Whether a number such as 1.234 could have a decimal point, or a point between its thousands. */
export function mayBeThousands(text: string): boolean {
  return text[text.length - 4] === "." && POINT_OR_THOUSANDS.test(text);
}

/** What one column's values have shown of how it is spelled. */
export class ColumnHabits {
  readonly #orders = new Evidence<DateOrder>("dateOrder");
  readonly #marks = new Evidence<DecimalMark>("decimalMark");

  /** Whether a value was read with a decimal point though none has shown one. */
  get hasAssumedPoint(): boolean {
    return this.#marks.isAssumed;
  }

  /** Takes evidence from values that are not read yet. */
  lookAhead(sample: string[]): void {
    for (const text of sample) {
      this.#orders.note(dateOrderShown(text), text, undefined);
      this.#marks.note(decimalMarkShown(text), text, undefined);
    }
  }

  dateTime(text: string, line: number): string {
    const shown = dateOrderShown(text);
    const isPlain = /^\s*\d{4}|\p{L}{3}/u.test(text.replace(/UTC|GMT|^\s*(mon|tue|wed|thu|fri|sat|sun)\w*\W*/gi, ""));
    this.#orders.note(shown, text, line);
    return readDateTime(text, { dateOrder: shown ?? (isPlain ? undefined : this.#orders.relyOn()), line });
  }

  /** Whether the text is a number such as 12.5, which needs no reading. Most are, so this is kept quick. */
  takesAsIs(text: string, line: number): boolean {
    if (mayBeThousands(text) || !PLAIN_DECIMAL.test(text)) return false;
    this.#marks.note(".", text, line);
    return true;
  }

  /** With `assumesPoint`, 1.234 is a decimal unless the column shows otherwise. */
  number(text: string, line: number, assumesPoint: boolean): string {
    const shown = decimalMarkShown(text);
    this.#marks.note(shown, text, line);
    if (shown || !/[.,]/.test(text)) return readNumber(text, { decimalMark: shown, line });
    const assumed = assumesPoint && mayBeThousands(text) ? "." : undefined;
    return readNumber(text, { decimalMark: this.#marks.relyOn(assumed), line });
  }
}

class Evidence<Habit extends string> {
  readonly #option: string;
  readonly #shown = new Set<Habit>();
  #reliedOn: Habit | undefined;

  constructor(option: string) {
    this.#option = option;
  }

  get isAssumed(): boolean {
    return this.#reliedOn !== undefined && this.#shown.size === 0;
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
