import type { RowGroup, SchemaElement } from "hyparquet";
import { ByteWriter } from "hyparquet-writer";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import {
  type Column,
  type FileOutput,
  type FormatWriter,
  type InputFile,
  Refusal,
  type WriteContext,
} from "../../../extend.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { roughBytes } from "../../nodes/sync/rough-bytes.ts";
import { ChunkWriter, CODECS, type Codec } from "./column-chunk.ts";
import { copierOf } from "./copy-in.ts";
import { decoderOf } from "./decode.ts";
import { type Encoder, encoderOf, type Stored } from "./encode.ts";
import { DECIMALS_KEY, MAGIC, readFooter } from "./footer.ts";
import type { ParquetWriteOptions } from "./format.ts";
import { fieldsOf } from "./read.ts";
import { isUnboundedDecimal, typeNamed, typeOfColumn, typeOfValues } from "./schema.ts";

const GROUP = { rows: 250_000, bytes: 16 * 1024 * 1024 };
/** The rows whose values settle the types that nothing else gives. */
const SAMPLE = { rows: 10_000, bytes: 8 * 1024 * 1024 };

interface Plan {
  /** A column whose values must show its type has only a name. */
  elements: SchemaElement[];
  /** The text columns that hold decimals. */
  decimals: string[];
}

export async function write(
  output: FileOutput,
  options: ParquetWriteOptions,
  context: WriteContext,
): Promise<FormatWriter> {
  const plan = context.existing ? await planOfFile(context.existing, context) : planOfRows(options, context);
  await output.write(MAGIC);
  return new ParquetWriter(output, plan, CODECS[options.compression ?? "snappy"], context);
}

async function planOfFile(file: InputFile, context: WriteContext): Promise<Plan> {
  const fields = fieldsOf(await readFooter(file), {});
  const kept = fields.find(({ node, isFlat }) => !isFlat || !encoderOf(node.element, context));
  if (kept) {
    const { name, logical_type, converted_type, type = "nested" } = kept.node.element;
    const fault = `the column "${name}" has a type that can be read but not written (${logical_type?.type ?? converted_type ?? type})`;
    throw new Refusal("invalid", fault, { fix: 'Use mode "replace", with the period in the path.' });
  }
  const asText = fields.filter(({ column }) => column.kind === "decimal" && column.precision === undefined);
  return { elements: fields.map(({ node }) => node.element), decimals: asText.map(({ column }) => column.name) };
}

function planOfRows({ types = {} }: ParquetWriteOptions, { columns, warn }: WriteContext): Plan {
  const declared = new Map(Object.entries(types));
  // Where rows differ, a declared column may be missing from the first of them.
  const later = [...declared.keys()].filter((name) => !columns.some((column) => column.name === name));
  if (later.length > 0 && columns.length > 0)
    warn(`types names "${later.join('" and "')}", which the first rows lack.`);
  const decimals = columns
    .filter((each) => isUnboundedDecimal(each) && !declared.has(each.name))
    .map(({ name }) => name);
  for (const name of decimals) {
    warn(`"${name}" is written as text, since no Parquet decimal holds all that it may. To choose one, set types.`);
  }
  const elements = [...columns, ...later.map((name) => ({ name }))].map((column) => {
    const type = declared.get(column.name);
    return { name: column.name, ...(type ? typeNamed(type) : typeOfColumn(column)) };
  });
  return { elements, decimals };
}

class ParquetWriter implements FormatWriter {
  readonly columns: string[];
  readonly types: Column[];
  readonly #output: FileOutput;
  readonly #plan: Plan;
  readonly #codec: Codec;
  readonly #context: WriteContext;
  #encoders: (Encoder | undefined)[];
  /** Absent until every type is known. */
  #chunks: ChunkWriter[] | undefined;
  /** The rows so far, in which the columns that have a type are encoded. */
  #sample = { rows: [] as unknown[][], bytes: 0 };
  readonly #cells: unknown[] = [];
  #groupRows = 0;
  readonly #groups: RowGroup[] = [];
  #offset = MAGIC.length;

  constructor(output: FileOutput, plan: Plan, codec: Codec, context: WriteContext) {
    const { elements, decimals } = plan;
    const reading = { decimals, binaryAsText: false, isFromSpark: false };
    this.columns = elements.map(({ name }) => name);
    this.types = elements.filter(({ type }) => type).map((each) => decoderOf(each, each.name, reading).column);
    this.#output = output;
    this.#plan = plan;
    this.#codec = codec;
    this.#context = context;
    this.#encoders = elements.map((element) => encoderOf(element, context));
    if (this.types.length === elements.length) this.#settleTypes();
  }

  add(row: Record<string, unknown>): undefined {
    const { columns } = this;
    const cells = this.#cells;
    for (let at = 0; at < columns.length; at++) {
      const name = columns[at] as string;
      const value = Object.hasOwn(row, name) ? (row[name] ?? null) : null;
      const encode = this.#encoders[at];
      cells[at] = value === null || !encode ? value : encode(value);
    }
    if (this.#chunks) return this.#addCells(this.#chunks, cells);
    this.#sample.rows.push([...cells]);
    this.#sample.bytes += roughBytes(cells);
    if (this.#sample.rows.length >= SAMPLE.rows || this.#sample.bytes >= SAMPLE.bytes) this.#settleTypes();
  }

  copier(sources: Column[]): ((text: Buffer, start: number) => number) | undefined {
    const chunks = this.#chunks;
    const isAlike = ({ name, kind }: Column, at: number): boolean =>
      name === this.columns[at] && kind === this.types[at]?.kind;
    if (chunks?.length !== sources.length || !sources.every(isAlike)) return undefined;
    const columns = chunks.map((chunk, at) => ({
      chunk,
      source: sources[at] as Column,
      encode: this.#encoders[at] as Encoder,
    }));
    return copierOf(columns, () => this.#groupRows++);
  }

  async flush(): Promise<void> {
    const bytes = this.#chunks?.reduce((sum, chunk) => sum + chunk.bytes, 0) ?? 0;
    if (bytes >= GROUP.bytes || this.#groupRows >= GROUP.rows) await this.#writeGroup();
  }

  async end(): Promise<void> {
    const chunks = this.#chunks ?? this.#settleTypes();
    if (this.#groupRows > 0) await this.#writeGroup();
    const { decimals } = this.#plan;
    const footer = new ByteWriter();
    writeMetadata(footer, {
      version: 1,
      created_by: "tidegate",
      schema: [{ name: "schema", num_children: chunks.length }, ...chunks.map(({ element }) => element)],
      num_rows: this.#groups.reduce((sum, { num_rows }) => sum + num_rows, 0n),
      row_groups: this.#groups,
      key_value_metadata: decimals.length > 0 ? [{ key: DECIMALS_KEY, value: JSON.stringify(decimals) }] : undefined,
      metadata_length: 0,
    } as Parameters<typeof writeMetadata>[1]);
    await this.#output.write(Buffer.concat([footer.getBytes(), Buffer.from(MAGIC)]));
  }

  #addCells(chunks: ChunkWriter[], cells: unknown[]): undefined {
    for (let at = 0; at < chunks.length; at++) (chunks[at] as ChunkWriter).add(cells[at] as Stored | null);
    this.#groupRows++;
  }

  #settleTypes(): ChunkWriter[] {
    const rows = this.#sample.rows.splice(0);
    const chunks = this.#plan.elements.map((planned, at) => {
      const type = planned.type ? undefined : typeOfValues(rows.map((cells) => cells[at]));
      const element: SchemaElement = { ...planned, ...type, repetition_type: "OPTIONAL" };
      const encode = encoderOf(element, this.#context) as Encoder;
      this.#encoders[at] = encode;
      if (type) for (const cells of rows) cells[at] = encodeTaken(cells[at], encode);
      return new ChunkWriter(element, this.#codec);
    });
    for (const cells of rows) this.#addCells(chunks, cells);
    this.#chunks = chunks;
    return chunks;
  }

  async #writeGroup(): Promise<void> {
    const group: RowGroup = { columns: [], num_rows: BigInt(this.#groupRows), total_byte_size: 0n };
    for (const writer of this.#chunks ?? []) {
      const { pages, chunk } = writer.take(this.#offset);
      const bytes = Buffer.concat(pages);
      this.#offset += bytes.length;
      group.columns.push(chunk);
      group.total_byte_size += chunk.meta_data?.total_uncompressed_size ?? 0n;
      await this.#output.write(bytes);
    }
    this.#groups.push(group);
    this.#groupRows = 0;
  }
}

/** Its row has been counted as written, and can no longer be dirty. */
function encodeTaken(value: unknown, encode: Encoder): Stored | null {
  try {
    return value === null || value === undefined ? null : encode(value);
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    throw new Refusal("invalid", error.reason, { fix: "Correct the value, or name the column's type in types." });
  }
}
