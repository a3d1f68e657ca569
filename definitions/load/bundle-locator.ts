import { originalPositionFor } from "@jridgewell/trace-mapping";
import type { LoadedProject } from "../code/task-code.ts";
import { firstAtLeast, lineStarts } from "../code/text.ts";
import type { Locator, Place, Site } from "../declare/site.ts";
import type { Bundle } from "./bundle.ts";
import { functionTexts } from "./function-texts.ts";
import { OWN_FRAME } from "./own-frames.ts";
import { fileOfSource } from "./sources.ts";

/** Lines count from 1 and columns from 0. */
interface Position {
  line: number;
  column: number;
}

/** The calls in the bundle that led to a site. They are not `direct` where a package made the declaration. */
interface Calls {
  positions: Position[];
  direct: boolean;
}

/**
 * Leads from a bundle, which runs under `scriptName`, back to the user's files. A function's text is taken from
 * them: in the bundle its names depend on what other files declare, so an unrelated edit would change it.
 */
export function bundleLocator(
  { code, map }: Pick<Bundle, "code" | "map">,
  root: string,
  scriptName: string,
): Locator & Pick<LoadedProject, "callsTo"> {
  // Some stack formatters name the module by its URL.
  const frames = new RegExp(`(?:${scriptName}|data:text/javascript;base64,[^:]*):(\\d+):(\\d+)`, "g");
  // V8 calls a nameless function "eval" in code that was evaluated.
  const nameless = new RegExp(`(?<=at (?:async )?)eval \\((${scriptName}:\\d+:\\d+)\\)`, "g");
  const lines = lineStarts(code);
  const files = new Map(map.resolvedSources.map((source) => [source, fileOfSource(root, source)]));
  const contents = new Map(map.resolvedSources.map((source, index) => [source, map.sourcesContent?.[index]]));
  const modules = new Map<string, ReturnType<typeof functionTexts>>();
  const positions = new WeakMap<Site, Calls>();
  const texts = new WeakMap<object, string>();

  const callsOf = (site: Site): Calls => {
    const found = positions.get(site) ?? callsIn(site, scriptName);
    positions.set(site, found);
    return found;
  };
  const placeAt = (position: Position): (Place & Position) | undefined => {
    const { source, line, column } = originalPositionFor(map, position);
    const file = files.get(source ?? "");
    return file && line ? { file, line, column } : undefined;
  };
  const places = (site: Site): (Place & Position)[] => callsOf(site).positions.flatMap((each) => placeAt(each) ?? []);
  const originalText = (site: Site, text: string): string | undefined => {
    const [call = { line: 1, column: 0 }] = callsOf(site).positions;
    // A module loader may have rewritten what follows a dynamic import.
    const opening = text.slice(0, text.search(/(?<=\bimport\([^)]*\))|$/));
    const offset = nearest(code, opening, (lines[call.line - 1] ?? 0) + call.column);
    if (offset < 0) return undefined;
    const index = firstAtLeast(lines, Number, offset + 1) - 1;
    const { source, line, column } = originalPositionFor(map, {
      line: index + 1,
      column: offset - (lines[index] ?? 0),
    });
    if (source === null) return undefined;
    const textAt = modules.get(source) ?? functionTexts(contents.get(source) ?? "");
    modules.set(source, textAt);
    return textAt(line, column);
  };

  return {
    places,
    callsTo: (site) => ({ direct: callsOf(site).direct, places: places(site) }),
    sourceOf(site, declared) {
      const text = texts.get(declared) ?? originalText(site, declared.toString()) ?? declared.toString();
      texts.set(declared, text);
      return text;
    },
    mapStack: (stack) =>
      stack.replace(nameless, "$1").replace(frames, (frame, line, column) => {
        const original = originalPositionFor(map, { line: Number(line), column: Number(column) - 1 });
        return original.source === null
          ? frame
          : `${files.get(original.source)}:${original.line}:${original.column + 1}`;
      }),
  };
}

/** Reads a site's stack as structured frames, which is far quicker than having it formatted. */
function callsIn(site: Site, scriptName: string): Calls {
  const format = Error.prepareStackTrace;
  Error.prepareStackTrace = (_error, frames) => frames;
  const frames = site.stack as NodeJS.CallSite[];
  Error.prepareStackTrace = format;
  const last = frames.findIndex((frame) => frame.getFunctionName() === OWN_FRAME);
  const positions = frames
    .slice(0, last < 0 ? undefined : last + 1)
    .filter((frame) => frame.getScriptNameOrSourceURL() === scriptName)
    .map((frame) => ({ line: frame.getLineNumber() ?? 1, column: (frame.getColumnNumber() ?? 1) - 1 }));
  return { positions, direct: frames[0]?.getScriptNameOrSourceURL() === scriptName };
}

/** Finds `text` close to `offset`, preferring what follows it, in time that grows with the distance only. */
function nearest(code: string, text: string, offset: number): number {
  for (let distance = 1024; ; distance *= 4) {
    const ahead = code.slice(offset, offset + distance + text.length).indexOf(text);
    if (ahead >= 0) return offset + ahead;
    const start = Math.max(0, offset - distance);
    const behind = code.slice(start, offset + text.length).lastIndexOf(text);
    if (behind >= 0) return start + behind;
    if (distance > code.length) return -1;
  }
}
