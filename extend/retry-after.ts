/** How long an answer's `Retry-After` asks to wait, if it has one that can be read. */
export function retryAfterMs(headers: Headers): number | undefined {
  const text = headers.get("retry-after") ?? "";
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 1000;
  // A date is measured against the server's own clock, which may differ from ours.
  const waitMs = Date.parse(text) - (Date.parse(headers.get("date") ?? "") || Date.now());
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}
