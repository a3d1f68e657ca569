import { readFileSync, statSync } from "node:fs";
import type { DateOrder } from "../../builtins/formats/spelling/dates.ts";
import { decodeText } from "../../builtins/formats/spelling/text.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type Entry, hasFilter, type TitleFilter } from "./entries.ts";
import { entriesInCsv } from "./file-csv.ts";
import { entriesInIcs } from "./file-ics.ts";

const MAX_MEGABYTES = 5;
/** How a zip archive, such as an .xlsx workbook, and an .xls workbook begin. */
const WORKBOOK_SIGNATURES = ["504b0304", "d0cf11e0"];

export interface FileOptions extends TitleFilter {
  dateOrder?: DateOrder | undefined;
}

/** The chosen entries of an iCalendar file or a CSV list. */
export function readCalendarEntries(path: string, options: FileOptions = {}): Entry[] {
  try {
    const text = readText(path);
    const isIcs = /^\s*BEGIN:VCALENDAR/i.test(text);
    const entries = isIcs ? entriesInIcs(text, options) : entriesInCsv(text, options.dateOrder, options);
    if (entries.some(({ dates }) => dates.length > 0)) return entries;
    if (hasFilter(options)) {
      throw new Refusal("invalid", "titles and exceptTitles choose none of its entries", {
        fix: "Compare them with the titles in the file.",
      });
    }
    throw new Refusal("invalid", "it holds no dates", {
      fix: "Give an iCalendar file, or a CSV file with a column of dates such as 2027-05-03.",
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.kind, `calendar file ${path}: ${error.message}.`, { fix: error.fix });
  }
}

function readText(path: string): string {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile()) throw new Refusal("not-found", "there is no such file", { fix: "Check the path." });
  if (file.size > MAX_MEGABYTES * 1024 * 1024) {
    throw new Refusal("too-large", `it is larger than ${MAX_MEGABYTES} MB`, { fix: "Export the holidays alone." });
  }
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new Refusal("invalid", (error as Error).message, { fix: "Check its permissions." });
  }
  if (WORKBOOK_SIGNATURES.includes(bytes.toString("hex", 0, 4))) {
    throw new Refusal("invalid", "it is a workbook or a zip archive", { fix: 'Save its sheet as "CSV UTF-8".' });
  }
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new Refusal("invalid", (error as Error).message, { fix: "Save it as UTF-8." });
  }
}
