// What all of a workbook's sheets share: their names, their text and their formats.
import { posix } from "node:path";
import { Refusal } from "../../../extend.ts";
import { type Archive, type ArchiveFile, openArchive, unescaped, type XmlHandler } from "./archive.ts";
import { builtInFormat, formatOfCode, type NumberFormat } from "./number-formats.ts";

export interface Sheet {
  name: string;
  part: string;
  isHidden: boolean;
  /** Otherwise it is a chart or a macro. */
  hasCells: boolean;
}

export interface Workbook {
  archive: Archive;
  sheets: Sheet[];
  isFrom1904: boolean;
  /** The parts that the workbook refers to, by the last word of their type. */
  partOf(type: "sharedStrings" | "styles"): string | undefined;
}

type Relations = Map<string, { type: string; part: string }>;

export async function openWorkbook(file: ArchiveFile, maxBytes?: number): Promise<Workbook> {
  const archive = await openArchive(file, maxBytes);
  const main = partOfType(await relationsOf(archive, ""), "officeDocument") ?? "xl/workbook.xml";
  if (!archive.has(main) || !/^xl\/|workbook/i.test(main) || main.endsWith(".bin")) {
    const kind = main.endsWith(".bin")
      ? "an .xlsb workbook"
      : archive.has("content.xml")
        ? "OpenDocument"
        : "a zip archive";
    throw new Refusal("invalid", `the file is ${kind}, not an .xlsx workbook`, { fix: "Save it as .xlsx." });
  }
  const relations = await relationsOf(archive, main);
  const workbook: Workbook = { archive, sheets: [], isFrom1904: false, partOf: (type) => partOfType(relations, type) };
  await archive.parse(main, {
    open(tag, attributes) {
      if (tag === "workbookPr" && /^(1|true)$/.test(attributes().date1904 ?? "")) workbook.isFrom1904 = true;
      if (tag !== "sheet") return;
      const { name = "", state = "visible", ...others } = attributes();
      const [, id = ""] = Object.entries(others).find(([key]) => key.endsWith(":id")) ?? [];
      const { type, part = "" } = relations.get(id) ?? {};
      const sheet = { name: cellText(unescaped(name)), part, isHidden: state !== "visible" };
      workbook.sheets.push({ ...sheet, hasCells: type === "worksheet" });
    },
  });
  return workbook;
}

function partOfType(relations: Relations, type: string): string | undefined {
  return [...relations.values()].find((relation) => relation.type === type)?.part;
}

async function relationsOf(archive: Archive, part: string): Promise<Relations> {
  const folder = posix.dirname(part);
  const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`);
  const relations: Relations = new Map();
  if (!archive.has(list)) return relations;
  await archive.parse(list, {
    open(tag, attributes) {
      if (tag !== "Relationship") return;
      const { Id = "", Type = "", Target = "" } = attributes();
      relations.set(Id, { type: posix.basename(Type), part: posix.resolve("/", folder, unescaped(Target)).slice(1) });
    },
  });
  return relations;
}

/** `_x000D_` is how a workbook writes a character that XML cannot hold. */
export function cellText(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_match, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Gathers the runs of one text, without the readings that Japanese text carries. */
export class TextRuns implements XmlHandler {
  #text = "";
  #isInRun = false;
  #isInReading = false;

  open(tag: string): void {
    if (tag === "rPh") this.#isInReading = true;
    this.#isInRun = tag === "t" && !this.#isInReading;
  }

  close(tag: string): void {
    if (tag === "rPh") this.#isInReading = false;
    this.#isInRun = false;
  }

  text(text: string): void {
    if (this.#isInRun) this.#text += text;
  }

  take(): string {
    const text = cellText(this.#text);
    this.#text = "";
    return text;
  }
}

export async function sharedStrings({ archive, partOf }: Workbook): Promise<string[]> {
  const part = partOf("sharedStrings");
  const strings: string[] = [];
  if (!part || !archive.has(part)) return strings;
  const runs = new TextRuns();
  await archive.parse(part, {
    open: (tag) => runs.open(tag),
    text: (text) => runs.text(text),
    close(tag) {
      runs.close(tag);
      if (tag === "si") strings.push(runs.take());
    },
  });
  return strings;
}

/** The number format of each style that a cell can name. */
export async function cellFormats({ archive, partOf }: Workbook): Promise<NumberFormat[]> {
  const part = partOf("styles");
  if (!part) return [];
  const custom = new Map<number, NumberFormat>();
  const ids: number[] = [];
  let list: string | undefined;
  await archive.parse(part, {
    open(tag, attributes) {
      if (tag === "numFmts" || tag === "cellXfs") list = tag;
      if (list === "cellXfs" && tag === "xf") ids.push(Number(attributes().numFmtId ?? 0));
      if (list !== "numFmts" || tag !== "numFmt") return;
      const { numFmtId, formatCode = "" } = attributes();
      custom.set(Number(numFmtId), formatOfCode(unescaped(formatCode).slice(0, 255)));
    },
    close(tag) {
      if (tag === list) list = undefined;
    },
  });
  return ids.map((id) => custom.get(id) ?? builtInFormat(id));
}
