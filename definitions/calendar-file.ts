import { readFileSync, statSync } from "node:fs";
import { Refusal } from "../rules/refusal.ts";
import type { DateOrder } from "../rules/tabular/dates.ts";
import { decodeText } from "../rules/tabular/text.ts";
import { datesInCsv } from "./calendar-file-csv.ts";
import { datesInIcs } from "./calendar-file-ics.ts";

const MOST_MEGABYTES = 5;

/** The sorted dates, as yyyy-MM-dd, of an iCalendar file or a CSV list. */
export function readCalendarFile(path: string, options: { dateOrder?: DateOrder | undefined } = {}): string[] {
  try {
    const text = readText(path);
    const dates = /^\s*BEGIN:VCALENDAR/i.test(text) ? datesInIcs(text) : datesInCsv(text, options.dateOrder);
    if (dates.length > 0) return [...new Set(dates)].sort();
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
  if (file.size > MOST_MEGABYTES * 1024 * 1024) {
    throw new Refusal("too-large", `it is larger than ${MOST_MEGABYTES} MB`, { fix: "Export the holidays alone." });
  }
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    const fix = error instanceof Refusal ? "Save it as UTF-8." : "Check its permissions.";
    throw new Refusal("invalid", (error as Error).message, { fix });
  }
}
