// The end of a Parquet file says what its columns are, and where their pages lie.
import { type FileMetaData, type LogicalType, parquetMetadata, type SchemaElement } from "hyparquet";
import { type InputFile, messageOf, Refusal } from "../../../extend.ts";

export const MAGIC = "PAR1";
/** Lists the text columns that hold decimals, which Parquet has no type for if their digits have no bound. */
export const DECIMALS_KEY = "tidegate.decimals";
const ENCRYPTED_MAGIC = "PARE";
const TAIL_BYTES = 8;
const MAX_FOOTER_BYTES = 64 * 1024 * 1024;

export async function readFooter(file: InputFile): Promise<FileMetaData> {
  const tail = Buffer.from(await file.read(Math.max(file.bytes - TAIL_BYTES, 0), TAIL_BYTES));
  const magic = tail.toString("latin1", 4);
  if (magic === ENCRYPTED_MAGIC) throw unsupported("encryption");
  if (magic !== MAGIC) {
    const isCutOff = Buffer.from(await file.read(0, 4)).toString("latin1") === MAGIC;
    if (isCutOff) throw damaged("it has no footer, so it was cut off or is still being written");
    throw new Refusal("invalid", "the file is not Parquet", { fix: "Check the path, or name the file's own format." });
  }
  const length = tail.readUInt32LE(0) + TAIL_BYTES;
  if (length > file.bytes) throw damaged("its footer is longer than the file");
  if (length > MAX_FOOTER_BYTES) throw tooLarge("its footer", MAX_FOOTER_BYTES);
  const footer = await file.read(file.bytes - length, length);
  // The statistics are of no use here, and must not fail the read: JSON's may be cut short.
  const parsers = { jsonFromBytes: () => null };
  return decoding("its footer", () => parquetMetadata(footer, { geoparquet: false, parsers }));
}

export function metadataValue({ key_value_metadata }: FileMetaData, key: string): string | undefined {
  return key_value_metadata?.find((entry) => entry.key === key)?.value;
}

/** Old writers give only a "converted" type, which the specification maps to a logical one. */
export function logicalTypeOf(element: SchemaElement): LogicalType | undefined {
  const { logical_type, converted_type = "", precision = 0, scale = 0 } = element;
  if (logical_type) return logical_type;
  const [family, detail] = converted_type.split("_");
  switch (family) {
    case "":
      return undefined;
    case "UTF8":
      return { type: "STRING" };
    case "DECIMAL":
      return { type: family, precision, scale };
    case "TIME":
    case "TIMESTAMP":
      return { type: family, isAdjustedToUTC: true, unit: detail as "MILLIS" | "MICROS" };
    case "INT":
    case "UINT":
      return { type: "INTEGER", bitWidth: Number(detail), isSigned: family === "INT" };
    default:
      return { type: family } as LogicalType;
  }
}

/** The library throws plain errors at bytes that make no sense. */
export function decoding<Result>(part: string, decode: () => Result): Result {
  try {
    return decode();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const [, feature] = /^parquet unsupported (.*)/.exec(messageOf(error)) ?? [];
    throw feature ? unsupported(`${feature} in ${part}`) : damaged(`${part} cannot be read (${messageOf(error)})`);
  }
}

export function damaged(fault: string): Refusal {
  return new Refusal("invalid", `the Parquet file is damaged: ${fault}`, { fix: "Fetch it again." });
}

export function unsupported(feature: string): Refusal {
  return new Refusal("invalid", `the Parquet file uses ${feature}, which is not supported`, {
    fix: "Have it written without that, or read it with a query in DuckDB.",
  });
}

export function tooLarge(part: string, bytes: number): Refusal {
  return new Refusal("too-large", `${part} takes over ${bytes / 1024 / 1024} MiB`, {
    fix: "Have the file written in smaller parts, or read it with a query in DuckDB.",
  });
}
