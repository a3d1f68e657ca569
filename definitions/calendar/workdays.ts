// Published holiday calendars often list the weekend days that are worked to make up for a long holiday.
// Only the title tells those from the days off, so a file that mixes the two must be split by title.
import { type Entry, matches, OBSERVANCE, type TitleFilter } from "./entries.ts";

const WORKDAY = new RegExp(
  [
    "(?<!不|不用|停止)上班|[补補]班|(?<!非)工作日|^班|[(【[]班|\\s班$|出勤日|ngày làm bù",
    String.raw`(?<!\b(?:non|no|not a)[- ]?)\bwork(?:ing)?[- _]?(?:day|saturday|sunday|weekend)\b(?! off)`,
    String.raw`\bmake[- ]?up (?:work|day)|^work$|\barbeitstag|munkanap|(?<!не)рабоч(?:ий|ая|ее)|(?<!не)робоч(?:ий|а)`,
  ].join("|"),
  "i",
);
const DAY_OFF = /[假休]|holiday|day off|closed|feiertag|pihenőnap|выходной|праздник/i;
const SHORT_DAY = /\bearly[- ]clos|\bclos(?:es?|ing) early|\bhalf[- ](?:trading[- ])?day/i;

export interface FileEntries {
  /** As the declaration names it. */
  path: string;
  filter: TitleFilter;
  entries: Entry[];
}

/** For a file in `except`. A day that is also in `plus` stays on, so it is no fault. */
export function workdayTakenOff({ path, filter, entries }: FileEntries, plus: Set<string>): string | undefined {
  const askedFor = filter.titles?.filter((pattern) => wordIn(String(pattern), WORKDAY)) ?? [];
  for (const { titles, dates } of entries) {
    const title = titles.find((each) => wordIn(each, WORKDAY));
    const date = dates.find((each) => !plus.has(each));
    if (!title || !date || askedFor.some((pattern) => matches(title, pattern))) continue;
    return `calendar file ${path}: ${quoted(title)} on ${date} reads as a workday, but except would make it a day off. To work such days, add plus: ${choosing(path, title)}. To ignore them, use exceptTitles. If it is a day off, name it in titles.`;
  }
  return undefined;
}

/** For a file in `except`. */
export function observanceTakenOff({ path, filter, entries }: FileEntries): string | undefined {
  if (filter.titles) return undefined;
  const entry = entries.find(({ titles, dates }) => titles.includes(OBSERVANCE) && dates.length > 0);
  if (!entry) return undefined;
  return `calendar file ${path}: ${quoted(entry.titles[0] ?? "")} on ${entry.dates[0]} is marked as an observance, but except would make it a day off. Leave such days out with exceptTitles: "${OBSERVANCE}", or name the days off in titles.`;
}

/** For a file in `except`. Exchanges list the days on which they close early beside their holidays. */
export function shortDayTakenOff({ path, filter, entries }: FileEntries): string | undefined {
  const askedFor = filter.titles?.filter((pattern) => wordIn(String(pattern), SHORT_DAY)) ?? [];
  for (const { titles, dates } of entries) {
    const title = titles.find((each) => wordIn(each, SHORT_DAY));
    if (!title || !dates[0] || askedFor.some((pattern) => matches(title, pattern))) continue;
    return `calendar file ${path}: ${quoted(title)} on ${dates[0]} reads as a short workday, but except would make it a day off. Leave it out with exceptTitles: "${wordIn(title, SHORT_DAY)}". If it is a day off, name it in titles.`;
  }
  return undefined;
}

/** For a file in `plus`. */
export function holidayTakenOn({ path, filter, entries }: FileEntries): string | undefined {
  if (filter.titles) return undefined;
  const workday = entries.flatMap(({ titles }) => titles).find((title) => wordIn(title, WORKDAY));
  const holiday = entries
    .filter(({ titles }) => !titles.some((title) => wordIn(title, WORKDAY)))
    .flatMap(({ titles }) => titles)
    .find((title) => wordIn(title, DAY_OFF));
  if (!workday || !holiday) return undefined;
  return `calendar file ${path}: it lists days off, such as ${quoted(holiday)}, beside workdays, and plus would turn them all on. Choose the workdays with ${choosing(path, workday)}.`;
}

function wordIn(title: string, words: RegExp): string | undefined {
  return words.exec(title.normalize("NFKC"))?.[0].trim();
}

function choosing(path: string, title: string): string {
  return `calendarFile(${JSON.stringify(path)}, { titles: ${JSON.stringify(wordIn(title, WORKDAY))} })`;
}

function quoted(title: string): string {
  return JSON.stringify(title.slice(0, 80));
}
