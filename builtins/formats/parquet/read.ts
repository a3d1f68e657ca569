import { type FileMetaData, parquetSchema, type RowGroup, type SchemaTree } from "hyparquet";
import { isFlatColumn } from "hyparquet/src/schema.js";
import type { Column, FormatReader, InputFile, RowBatch } from "../../../extend.ts";
import { checkNames, Item } from "../../nodes/sync/items.ts";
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
  async function* batches(): AsyncGenerator<RowBatch> {
    let before = 0;
    for (const group of footer.row_groups) {
      if (group.num_rows > 0) yield* batchesOf(file, group, fields, before);
      before += Number(group.num_rows);
    }
  }
  return { columns: fields.map(({ column }) => column), batches: batches() };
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

async function* batchesOf(file: InputFile, group: RowGroup, fields: Field[], before: number): AsyncGenerator<RowBatch> {
  const rows = Number(group.num_rows);
  const readBytes = Math.max(Math.floor(READ_BYTES.inAll / group.columns.length), READ_BYTES.leastEach);
  const chunks = group.columns.values();
  const cursors = fields.map(({ column, node, isFlat, leaves }) => {
    const parts = leaves.map((leaf) => ({ leaf, pages: pagesOf(file, chunks.next().value, leaf, readBytes) }));
    return new Cursor(column.name, isFlat && parts[0] ? parts[0].pages : nestedPages(node, parts, rows));
  });
  const groupBytes = group.columns.reduce((sum, chunk) => sum + Number(chunk.meta_data?.total_compressed_size), 0);
  const bytesUpTo = (row: number): number => Math.round((groupBytes * row) / rows);
  // Rows that are copied from one object share its shape, however many columns they have.
  const emptyRow = JSON.parse(JSON.stringify(Object.fromEntries(cursors.map(({ name }) => [name, null]))));
  for (let done = 0; done < rows; ) {
    await Promise.all(cursors.filter(({ left }) => left === 0).map((cursor) => cursor.turnPage()));
    const rowBytes = cursors.reduce((sum, { page }) => sum + page.valueBytes, 1);
    const most = Math.min(rows - done, BATCH.rows, Math.ceil(BATCH.bytes / rowBytes));
    const count = cursors.reduce((least, { left }) => Math.min(least, left), most);
    const items: Item[] = [];
    for (let at = 1; at <= count; at++) items.push(new Item(before + done + at, { ...emptyRow }));
    for (const cursor of cursors) decoding(`the column "${cursor.name}"`, () => cursor.fill(items));
    yield { items, bytes: bytesUpTo(done + count) - bytesUpTo(done) };
    done += count;
  }
  const longer = cursors.find(({ left }) => left > 0);
  if (longer) throw damaged(`the column "${longer.name}" has more values than there are rows`);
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

  /** Gives each row its value of this column. */
  fill(items: Item[]): void {
    const { name } = this;
    const { stored, decode } = this.page;
    for (const { row } of items) {
      const value = stored[this.#taken++];
      if (value === undefined) throw damaged(`a page of the column "${name}" lacks some of its values`);
      if (value !== null) row[name] = decode(value);
    }
  }
}
