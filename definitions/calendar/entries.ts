// What every kind of calendar file comes down to: titled entries, each with its dates.

export interface Entry {
  /** An iCalendar entry's SUMMARY, or the cells of a CSV row other than its date. */
  titles: string[];
  /** As yyyy-MM-dd. */
  dates: string[];
}

/** A further title of the entries that a published calendar marks as noted, but not off, such as Halloween. */
export const OBSERVANCE = "Observance";

/** Text matches any part of a title, in any case. */
export type TitlePattern = string | RegExp;

export interface TitleFilter {
  titles?: TitlePattern[] | undefined;
  exceptTitles?: TitlePattern[] | undefined;
}

export function hasFilter({ titles, exceptTitles }: TitleFilter): boolean {
  return titles !== undefined || exceptTitles !== undefined;
}

export function isChosen(entryTitles: string[], { titles, exceptTitles = [] }: TitleFilter): boolean {
  const isPresent = (pattern: TitlePattern): boolean => entryTitles.some((title) => matches(title, pattern));
  return (titles?.some(isPresent) ?? true) && !exceptTitles.some(isPresent);
}

export function matches(title: string, pattern: TitlePattern): boolean {
  // `test` would carry on from its last match if the pattern is global.
  if (pattern instanceof RegExp) return title.search(pattern) >= 0;
  return comparable(title).includes(comparable(pattern));
}

function comparable(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replaceAll("’", "'");
}
