import type { Row } from "../../../definitions/kinds/sync-steps.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { MAX_RECORD_CHARACTERS } from "../../../rules/tabular/csv-records.ts";
import { parseJson, RawJson } from "../connections/raw-json.ts";
import { piecesOf } from "./file-text.ts";
import { Item, type Source } from "./items.ts";

const MOST_NESTING = 500;

export function openJsonLines(path: string, encoding: string | undefined, keep: "value" | "spelling"): Source {
  async function* batches(): AsyncGenerator<{ items: Item[]; bytes: number }> {
    let pending = "";
    let line = 0;
    for await (const { text, bytes, isLast } of piecesOf(path, encoding)) {
      const lines = text.split("\n");
      lines[0] = pending + lines[0];
      pending = isLast ? "" : (lines.pop() ?? "");
      const items: Item[] = [];
      for (const json of lines) {
        line++;
        if (json.trim() !== "") items.push(itemOf(json, line, keep));
      }
      if (pending.length > MAX_RECORD_CHARACTERS) {
        throw new Refusal(
          "too-large",
          `${path}: line ${line + 1} is longer than ${MAX_RECORD_CHARACTERS} characters.`,
          {
            fix: "Write one JSON object on each line.",
          },
        );
      }
      yield { items, bytes };
    }
  }
  return { names: undefined, batches: batches() };
}

function itemOf(text: string, line: number, keep: "value" | "spelling"): Item {
  const dirty = (reason: string): Item => new Item(line, { text }, undefined, { category: reason, reason });
  if (text.length > MOST_NESTING * 2 && nestingOf(text) > MOST_NESTING)
    return dirty(`it is nested over ${MOST_NESTING} deep`);
  if (text.trimStart().startsWith("[")) return dirty("it starts a JSON array, but each line must hold one object");
  try {
    const row = parseJson(text, keep);
    const isObject = typeof row === "object" && row !== null && !(row instanceof RawJson);
    return isObject ? new Item(line, row as Row) : dirty("it is not one JSON object");
  } catch {
    // The parser's own message quotes the line, which is kept anyway.
    return dirty("it is not valid JSON: each line must hold one whole object");
  }
}

function nestingOf(json: string): number {
  let depth = 0;
  let deepest = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (!inString && (character === "{" || character === "[")) deepest = Math.max(deepest, ++depth);
    else if (!inString && (character === "}" || character === "]")) depth--;
  }
  return deepest;
}
