const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Reads ISO 8601 as epoch milliseconds. Without an offset it is UTC, never the host's zone. */
export function readInstant(text: string): number | undefined {
  const [, date = "", time = "00:00", offset = "Z"] = INSTANT.exec(text.trim()) ?? [];
  const ms = Date.parse(`${date}T${time}${offset}`);
  // Date.parse would take 30 February for a day in March.
  return !Number.isNaN(ms) && new Date(date).toISOString().startsWith(date) ? ms : undefined;
}
