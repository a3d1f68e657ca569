import { type FileMetaData, parquetSchema, type RowGroup, type SchemaTree } from "hyparquet";
import { isFlatColumn } from "hyparquet/src/schema.js";
import type { Column, FormatReader, InputFile, RowBatch } from "../../../extend.ts";
import { checkNames, Item } from "../../nodes/sync/items.ts";
import { type CopyCell, CopyText, copyLeaf } from "./copy-out.ts";
import { type DecodeOptions, decoderOf } from "./decode.ts";
import { DECIMALS_KEY, damaged, decoding, metadataValue, readFooter } from "./footer.ts";
import type { ParquetReadOptions } from "./format.ts";
import { leafPaths, nestedPages } from "./nested.ts";
import { type Leaf, type Page, pagesOf } from "./pages.ts";

const BATCH = { rows: 1024, bytes: 256 * 1024 };
/** The columns share this much of the file in memory. */
const READ_BYTES = { inAll: 16 * 1024 * 1024, leastEach: 64 * 1024 };

/** A column as rows have it. */
export interface Field {
  column: Column;
  node: SchemaTree;
  isFlat: boolean;
  leaves: Leaf[];
}

export async function read(file: InputFile, options: ParquetReadOptions): Promise<FormatReader> {
  const footer = await readFooter(file);
  const fields = fieldsOf(footer, options);
  const copyText = fields.every(({ isFlat }) => isFlat) ? copyTextOf(file, footer, fields) : undefined;
  return { columns: fields.map(({ column }) => column), batches: batchesOf(file, footer, fields), copyText };
}

export function fieldsOf(footer: FileMetaData, { binaryAsText = false }: ParquetReadOptions): Field[] {
  const root = decoding("its schema", () => parquetSchema(footer));
  const options: DecodeOptions = {
    binaryAsText,
    isFromSpark: footer.key_value_metadata?.some(({ key }) => key.startsWith("org.apache.spark.")) ?? false,
    decimals: decoding("its footer", () => [...JSON.parse(metadataValue(footer, DECIMALS_KEY) ?? "[]")]),
  };
  checkNames(root.children.map(({ element }) => element.name));
  return root.children.map((node) => {
    const { name } = node.element;
    const leaves = leafPaths([root, node]).map((path) => ({
      path,
      ...decoderOf((path.at(-1) as SchemaTree).element, name, options),
    }));
    const isFlat = isFlatColumn([root, node]);
    return { node, leaves, isFlat, column: isFlat ? (leaves[0] as Leaf).column : { name, kind: "json" } };
  });
}

async function* batchesOf(file: InputFile, footer: FileMetaData, fields: Field[]): AsyncGenerator<RowBatch> {
  // Rows that are copied from one parsed object share its shape, however many columns they have.
  const emptyRow = JSON.parse(JSON.stringify(Object.fromEntries(fields.map(({ column }) => [column.name, null]))));
  let line = 1;
  for await (const { cursors, count, bytes } of runsOf(file, footer, fields)) {
    const items = Array.from({ length: count }, () => new Item(line++, { ...emptyRow }));
    for (const cursor of cursors) {
      decoding(`the column "${cursor.name}"`, () => {
        for (const { row } of items) row[cursor.name] = cursor.next();
      });
    }
    yield { items, bytes };
  }
}

async function* copyTextOf(file: InputFile, footer: FileMetaData, fields: Field[]): AsyncGenerator<Buffer> {
  const copied = fields.map((field) => ({ ...field, leaves: field.leaves.map(copyLeaf) }));
  const text = new CopyText();
  for await (const { cursors, count } of runsOf(file, footer, copied)) {
    const last = cursors.at(-1);
    for (let row = 0; row < count; row++) {
      for (const cursor of cursors) text.add(cursor.next() as CopyCell, cursor === last);
    }
    yield text.take();
  }
}

/** Some rows that lie within one page of each column. Take `count` values from each cursor. */
interface Run {
  cursors: Cursor[];
  count: number;
  /** Their share of the file. */
  bytes: number;
}

async function* runsOf(file: InputFile, footer: FileMetaData, fields: Field[]): AsyncGenerator<Run> {
  for (const group of footer.row_groups) {
    const rows = Number(group.num_rows);
    const cursors = cursorsOf(file, group, fields);
    const groupBytes = group.columns.reduce((sum, chunk) => sum + Number(chunk.meta_data?.total_compressed_size), 0);
    const bytesUpTo = (row: number): number => Math.round((groupBytes * row) / rows);
    for (let done = 0; done < rows; ) {
      await Promise.all(cursors.filter(({ left }) => left === 0).map((cursor) => cursor.turnPage()));
      const rowBytes = cursors.reduce((sum, { page }) => sum + page.valueBytes, 1);
      const most = Math.min(rows - done, BATCH.rows, Math.ceil(BATCH.bytes / rowBytes));
      const count = cursors.reduce((least, { left }) => Math.min(least, left), most);
      yield { cursors, count, bytes: bytesUpTo(done + count) - bytesUpTo(done) };
      done += count;
    }
    const longer = cursors.find(({ left }) => left > 0);
    if (longer) throw damaged(`the column "${longer.name}" has more values than there are rows`);
  }
}

function cursorsOf(file: InputFile, group: RowGroup, fields: Field[]): Cursor[] {
  const readBytes = Math.max(Math.floor(READ_BYTES.inAll / group.columns.length), READ_BYTES.leastEach);
  const chunks = group.columns.values();
  return fields.map(({ column, node, isFlat, leaves }) => {
    const parts = leaves.map((leaf) => ({ leaf, pages: pagesOf(file, chunks.next().value, leaf, readBytes) }));
    const pages = isFlat && parts[0] ? parts[0].pages : nestedPages(node, parts, Number(group.num_rows));
    return new Cursor(column.name, pages);
  });
}

/** How far a column has been read. */
class Cursor {
  readonly name: string;
  page: Page = { stored: [], decode: () => null, valueBytes: 0 };
  #taken = 0;
  readonly #pages: AsyncIterator<Page, void>;

  constructor(name: string, pages: AsyncIterator<Page, void>) {
    this.name = name;
    this.#pages = pages;
  }

  get left(): number {
    return this.page.stored.length - this.#taken;
  }

  async turnPage(): Promise<void> {
    while (this.left === 0) {
      const { value } = await this.#pages.next();
      if (!value) throw damaged(`the column "${this.name}" has fewer values than there are rows`);
      this.page = value;
      this.#taken = 0;
    }
  }

  next(): unknown {
    const value = this.page.stored[this.#taken++];
    if (value === undefined) throw damaged(`a page of the column "${this.name}" lacks some of its values`);
    return value === null ? null : this.page.decode(value);
  }
}
