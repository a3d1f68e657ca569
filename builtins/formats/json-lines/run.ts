import {
  type FileOutput,
  type FileRow,
  type FormatReader,
  type FormatWriter,
  type InputFile,
  parseJson,
  RawJson,
  Refusal,
  type RowBatch,
  type RowFault,
  stringifyJson,
  type WriteContext,
} from "../../../extend.ts";
import { Item } from "../../nodes/sync/items.ts";
import { MAX_ROW_CHARACTERS, piecesOf, prepareAppend } from "../text-file.ts";
import type { JsonLinesOptions } from "./format.ts";

const MAX_NESTING = 500;
/** Parsed, a value as short as `{}` takes thirty times its text's memory. */
const MAX_VALUES = 1_000_000;

export const canContinue = true;

export function read(file: InputFile, { encoding, keep }: JsonLinesOptions): FormatReader {
  async function* batches(): AsyncGenerator<RowBatch> {
    let pending = "";
    let line = 0;
    for await (const { text, bytes, isLast } of piecesOf(file, encoding)) {
      const lines = text.split("\n");
      lines[0] = pending + lines[0];
      // The line break that ends the file does not begin another line.
      pending = isLast && lines.at(-1) !== "" ? "" : (lines.pop() ?? "");
      const items: FileRow[] = [];
      for (const json of lines) {
        line++;
        if (json.trim() !== "") items.push(itemOf(json, line, keep));
      }
      if (pending.length > MAX_ROW_CHARACTERS) {
        throw new Refusal("too-large", `line ${line + 1} is longer than ${MAX_ROW_CHARACTERS} characters`, {
          fix: "Write one JSON object on each line.",
        });
      }
      yield { items, bytes, blanks: lines.length - items.length };
    }
  }
  return { columns: undefined, batches: batches() };
}

export async function write(output: FileOutput, _options: unknown, context: WriteContext): Promise<FormatWriter> {
  if (context.existing && context.isContinued) {
    await checkIsJsonLines(context.existing);
    await prepareAppend(context.existing, output, "\n");
  }
  const lines: string[] = [];
  const flush = (): Promise<void> => output.write(lines.splice(0).join(""));
  return {
    add(row) {
      const text = stringifyJson(row);
      const fault = text.length > MAX_ROW_CHARACTERS ? `it is over ${MAX_ROW_CHARACTERS} characters` : sizeFault(text);
      if (fault) return rowFault(fault);
      lines.push(`${text}\n`);
      return undefined;
    },
    flush,
    end: flush,
  };
}

async function checkIsJsonLines(file: InputFile): Promise<void> {
  for await (const { items } of read(file, { keep: "value" }).batches) {
    const [first] = items;
    if (first?.fault) {
      throw new Refusal("invalid", `line ${first.line}: ${first.fault.reason}`, {
        fix: "Correct the file, or append to another.",
      });
    }
    if (first) return;
  }
}

function itemOf(text: string, line: number, keep: JsonLinesOptions["keep"]): FileRow {
  const dirty = (reason: string): FileRow => new Item(line, { text }, rowFault(reason));
  if (text.trimStart().startsWith("[")) return dirty("it starts a JSON array, but each line must hold one object");
  const tooLarge = sizeFault(text);
  if (tooLarge) return dirty(tooLarge);
  try {
    const row = parseJson(text, keep);
    const isObject = typeof row === "object" && row !== null && !(row instanceof RawJson);
    return isObject ? new Item(line, row as FileRow["row"]) : dirty("it is not one JSON object");
  } catch {
    // The parser's own message quotes the line, which is kept anyway.
    return dirty("it is not valid JSON: each line must hold one whole object");
  }
}

function rowFault(reason: string): RowFault {
  return { category: reason, reason };
}

function sizeFault(json: string): string | undefined {
  if (json.length <= MAX_NESTING * 2) return undefined;
  let depth = 0;
  let values = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === ",") values++;
    else if (character === "}" || character === "]") depth--;
    else if (character === "{" || character === "[") {
      depth++;
      values++;
    }
    if (depth > MAX_NESTING) return `it is nested over ${MAX_NESTING} deep`;
    if (values > MAX_VALUES) return `it has over ${MAX_VALUES} values`;
  }
  return undefined;
}
