import { Refusal } from "../../../extend.ts";

/** A value that can be read in two ways. It is a fault of the whole file, never of one row. */
export class Ambiguity extends Refusal {
  constructor(message: string, fix: string) {
    super("invalid", message, { fix });
  }
}

/** How a refusal names a value. */
export function valueInWords(text: string, line: number | undefined): string {
  return `${line === undefined ? "" : `line ${line}: `}${JSON.stringify(text.slice(0, 80))}`;
}
