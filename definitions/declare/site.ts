import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";

export interface Place {
  /** Absolute. */
  file: string;
  line: number;
}

type Code = (...parameters: never[]) => unknown;

/** Relates running code to the files that it came from. */
export interface Locator {
  /** The calls that led to a site, innermost first. */
  places(site: Site): Place[];
  /** The text of a function that was handed over at a site. */
  sourceOf(site: Site, code: Code): string;
  /** A stack trace in terms of the user's files. */
  mapStack(stack: string): string;
}

/** Where a declaration was made: a call stack, which is only read when a file or a line is needed. */
export interface Site {
  readonly stack?: unknown;
  readonly locator: Locator;
}

// Enough to reach the declaring module through the user's own functions.
const FRAMES = 50;
const FRAME = /^ +at (?:async )?(?:(?!\/|[A-Z]:\\)[^(\n]* \()?(.+):(\d+):\d+\)?$/gm;

export function placesInStack(stack: string): Place[] {
  return [...stack.matchAll(FRAME)].flatMap(([, where = "", line]) => {
    const file = where.startsWith("file:") ? fileURLToPath(where) : where;
    return isAbsolute(file) ? [{ file, line: Number(line) }] : [];
  });
}

/** For modules that something else has loaded, such as a test runner. */
const importedCode: Locator = {
  places: (site) => placesInStack(String(site.stack)),
  sourceOf: (_site, code) => code.toString(),
  mapStack: (stack) => stack,
};

let current = importedCode;
let turn: Promise<unknown> = Promise.resolve();

/** Gives `locator` to every declaration that `evaluate` makes. Callers take turns. */
export function withLocator<Result>(locator: Locator, evaluate: () => Promise<Result>): Promise<Result> {
  const result = turn.then(async () => {
    current = locator;
    try {
      return await evaluate();
    } finally {
      current = importedCode;
    }
  });
  turn = result.catch(() => undefined);
  return result;
}

/** The site of the current call to `declare`. */
export function siteOf(declare: Code): Site {
  const site = { locator: current };
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = FRAMES;
  Error.captureStackTrace(site, declare);
  Error.stackTraceLimit = limit;
  return site;
}

export function placeOf(site: Site): Place {
  return site.locator.places(site)[0] ?? { file: process.cwd(), line: 1 };
}
