import type { CsvHabits } from "../../../definitions/kinds/sync.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { columnKey, isBlank, SAMPLE_CHARACTERS, sniffLayout } from "../../../rules/tabular/csv.ts";
import { type CsvRecord, CsvSplitter } from "../../../rules/tabular/csv-records.ts";
import type { NodeServices } from "../contract.ts";
import { piecesOf } from "./file-text.ts";
import { checkNames, Item, rowOf, type Source } from "./items.ts";

/** `named` are the columns that the steps name: they help to find the header, and take the place of its spelling. */
export async function openCsv(
  path: string,
  habits: CsvHabits,
  named: { name: string; isOptional: boolean }[],
  log: NodeServices["log"],
): Promise<Source & { names: string[]; csv: NonNullable<Source["csv"]> }> {
  const pieces = piecesOf(path, habits.encoding);
  try {
    const start = { text: "", bytes: 0, isLast: false };
    while (!start.isLast && start.text.length < SAMPLE_CHARACTERS) {
      const { text = "", bytes = 0, isLast = true } = (await pieces.next()).value ?? {};
      Object.assign(start, { text: start.text + text, bytes: start.bytes + bytes, isLast });
    }
    const columns = named.filter(({ isOptional }) => !isOptional).map(({ name }) => name);
    const layout = sniffLayout(start.text, { ...habits, isWhole: start.isLast, columns });
    const firstLine = habits.headerLine ?? (habits.columns ? 1 : layout.firstLine);
    const splitter = new CsvSplitter(layout.separator, { nulls: habits.nulls, isSpaced: layout.isSpaced });
    const first = splitter.push(start.text, start.isLast).filter((record) => !isBlank(record));
    const records = first.filter(({ line }) => line >= firstLine);
    const header = habits.columns ?? headerOf(path, records.shift(), layout.doubtful && !habits.headerLine);
    if (first[0] && first[0].line < firstLine)
      log("info", `The lines above line ${firstLine} were passed over as titles.`);
    const spellings = new Map(named.map(({ name }) => [columnKey(name), name]));
    const isExact = (name: string): boolean => header.includes(name);
    const names = checkNames(
      header.map((name) => {
        const wanted = spellings.get(columnKey(name));
        return wanted === undefined || isExact(wanted) ? name : wanted;
      }),
    );
    const itemsOf = itemMaker(names, habits.columns === undefined);
    async function* batches(): AsyncGenerator<{ items: Item[]; bytes: number }> {
      yield { items: itemsOf(records), bytes: start.bytes };
      for await (const { text, bytes, isLast } of pieces) yield { items: itemsOf(splitter.push(text, isLast)), bytes };
    }
    const csv = { sample: records.slice(0, 1000).map(({ cells }) => cells), separator: layout.separator };
    return { names, batches: batches(), csv, close: () => void pieces.return() };
  } catch (error) {
    await pieces.return();
    throw error;
  }
}

function headerOf(path: string, record: CsvRecord | undefined, isDoubtful: boolean): string[] {
  const fix = "Set headerLine or separator, or name the columns of a file without a header in columns.";
  if (!record) throw new Refusal("invalid", `${path} has no header.`, { fix: `Check that the file is whole. ${fix}` });
  if (isDoubtful) {
    const fault = `the lines above line ${record.line} have fewer cells, as titles do, but it does not look like a header`;
    throw new Refusal("invalid", `${path}: ${fault}.`, { fix });
  }
  const names = record.cells.map((cell) => cell?.trim() ?? "");
  // Spreadsheets pad rows with empty cells.
  return names.slice(0, names.findLastIndex(Boolean) + 1).map((name, index) => name || `column_${index + 1}`);
}

function itemMaker(names: string[], hasHeader: boolean): (records: CsvRecord[]) => Item[] {
  const category = `the number of cells differs from the ${hasHeader ? "header" : "columns"}`;
  return (records) => {
    const items: Item[] = [];
    for (const record of records) {
      if (isBlank(record)) continue;
      const { line, cells } = record;
      const fits =
        cells.length === names.length ||
        (cells.length > names.length && isBlank({ line, cells: cells.slice(names.length) }));
      const fault = fits ? undefined : { category, reason: `it has ${cells.length} cells for ${names.length} columns` };
      items.push(new Item(line, fits ? rowOf(names, cells) : { cells }, cells, fault));
    }
    return items;
  };
}
