// The other cells of a row may show that its date is not the whole story.
import { columnKey, type TextRow } from "../../builtins/formats/csv/read-table.ts";
import { Refusal } from "../../rules/refusal.ts";
import { dayOfDate, WEEKDAY_NAMES, weekdayOf } from "../../rules/time/days.ts";

const LENGTH_HEADER = /^((number|num|no|total)(of)?)?days(off)?$|^(duration|length)(in)?(days)?$|^(tage|jours|天数)$/;
const WEEKDAY_HEADER = /^(day|weekday|dayof(the)?week|dayname|dow|)$/;

/** A row gives one day, so the rest of a longer holiday would be on. */
export function refuseSeveralDays(header: string[], { line, cells }: TextRow, dateColumn: number): void {
  for (const [column, name] of header.entries()) {
    const cell = cells[column] ?? "";
    if (column === dateColumn || !LENGTH_HEADER.test(columnKey(name).replace(/[().#]/g, ""))) continue;
    const days = Number.parseFloat(cell.replace(",", "."));
    if (Number.isNaN(days) || days === 1) continue;
    throw new Refusal(
      "invalid",
      `line ${line} has "${cell}" under ${JSON.stringify(name)}, but a row is one whole day`,
      {
        fix: "Give each day a row of its own, and remove that column.",
      },
    );
  }
}

/** A weekday that does not fit is a sign of last year's date, or of a day and month that are swapped. */
export function refuseWrongWeekday(header: string[], { line, cells }: TextRow, dateColumn: number, date: string): void {
  const actual = WEEKDAY_NAMES[weekdayOf(dayOfDate(date)) - 1];
  const words = [
    /^[a-z]+/i.exec(cells[dateColumn] ?? "")?.[0] ?? "",
    ...cells.filter((_, column) => WEEKDAY_HEADER.test(columnKey(header[column] ?? ""))),
  ];
  const stated = words.map(weekdayNamed).find((name) => name !== undefined && name !== actual);
  if (!stated) return;
  throw new Refusal("invalid", `line ${line} says ${stated}, but ${date} is a ${actual}`, {
    fix: "Correct the date or the weekday.",
  });
}

function weekdayNamed(word: string): string | undefined {
  const start = word.toLowerCase().replace(/\.$/, "");
  return start.length < 3 ? undefined : WEEKDAY_NAMES.find((name) => name.toLowerCase().startsWith(start));
}
