// Numbers as people and spreadsheets spell them. They stay text, so no digit is lost.
import { Refusal } from "../../../extend.ts";
import { Ambiguity, valueInWords } from "./ambiguity.ts";

export type DecimalMark = "." | ",";

export interface NumberOptions {
  /** Settles numbers such as 1,234. */
  decimalMark?: DecimalMark | undefined;
  /** Named in refusals. */
  line?: number | undefined;
}

// Thousands come in threes, or in twos and then a three, as in India.
const SPELLINGS = {
  ".": /^([-+]?)(\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(e[-+]?\d+)?$/i,
  ",": /^([-+]?)(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d*))?(e[-+]?\d+)?$/i,
};

/** The number with a decimal point and no grouping: "1.234,50" gives "1234.50". */
export function readNumber(text: string, { decimalMark, line }: NumberOptions = {}): string {
  const withPoint = decimalMark === "," ? undefined : readWith(".", text);
  const withComma = decimalMark === "." ? undefined : readWith(",", text);
  const number = withPoint ?? withComma;
  if (number !== undefined && number === (withComma ?? withPoint)) return number;
  const subject = valueInWords(text, line);
  if (number === undefined) {
    const mark = decimalMark ? ` with the decimal mark "${decimalMark}"` : "";
    throw new Refusal("invalid", `${subject} is not a number${mark}`, { fix: "Write it like 1234.56, with no unit." });
  }
  throw new Ambiguity(
    `${subject} is ambiguous: it could be ${withPoint} or ${withComma}`,
    'Set decimalMark to "." or ",".',
  );
}

/** The mark that a number such as 12,5 can only have. It settles the others in its column. */
export function decimalMarkShown(text: string): DecimalMark | undefined {
  const withPoint = readWith(".", text) !== undefined;
  if (withPoint === (readWith(",", text) !== undefined)) return undefined;
  return withPoint ? "." : ",";
}

function readWith(mark: DecimalMark, text: string): string | undefined {
  const plain = text
    .normalize("NFKC")
    .trim()
    .replace("\u2212", "-")
    .replace(/^\((.*)\)$|^([^-]*)-$/, "-$1$2");
  const [, sign, whole = "", fraction = "", exponent = ""] = SPELLINGS[mark].exec(plain) ?? [];
  if (whole === "" && fraction === "") return undefined;
  return `${sign === "-" ? "-" : ""}${whole.replace(/\D/g, "") || "0"}${fraction && `.${fraction}`}${exponent}`;
}
