/** Where a declaration was made: a call stack, which is only read when a file or a line is needed. */
export interface Site {
  readonly stack?: string;
}

// Enough to reach the declaring module through a few of the user's own functions.
const FRAMES = 12;

/** The site of the current call to `declare`. */
export function siteOf(declare: (...parameters: never[]) => unknown): Site {
  const site = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = FRAMES;
  Error.captureStackTrace(site, declare);
  Error.stackTraceLimit = limit;
  return site;
}
