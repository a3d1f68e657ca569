// The key of a table that a load creates. An index holds 3,072 bytes, so a key that may be longer is kept unique by its hash.
import type { Column } from "../../../extend.ts";

const MAX_INDEX_BYTES = 3072;
const MAX_FIXED_BYTES = 32;
const CHARACTER_BYTES = 4;
/** Leaves room for a source whose column is widened later. */
const MIN_LENGTH = 255;
const MAX_PREFIX = 191;

/** The invisible column that holds the hash, and its unique index. */
export const HASH_COLUMN = "tidegate_key";
/** An index on the start of each of the key's columns. It serves look-ups, and records what the hash is of. */
export const HASHED_COLUMNS_INDEX = "tidegate_key_columns";

const isString = ({ kind }: Column): boolean => kind === "text" || kind === "binary";

/** The length of a key's text or binary column. `undefined` if no index would hold all of it. */
export function keyLength({ length }: Column): number | undefined {
  return length !== undefined && length * CHARACTER_BYTES <= MAX_INDEX_BYTES ? Math.max(length, MIN_LENGTH) : undefined;
}

function indexBytes(column: Column): number {
  if (!isString(column)) return MAX_FIXED_BYTES;
  return (keyLength(column) ?? Number.POSITIVE_INFINITY) * CHARACTER_BYTES;
}

export function keyDefinitions(key: Column[], quote: (name: string) => string): string[] {
  const names = key.map(({ name }) => quote(name));
  const bytes = key.reduce((sum, column) => sum + indexBytes(column), 0);
  if (bytes <= MAX_INDEX_BYTES) return [`primary key (${names.join(", ")})`];
  // Each is hashed by itself, so that ("ab", "c") is not ("a", "bc").
  const hash = `unhex(sha2(concat(${names.map((name) => `sha2(${name}, 256)`).join(", ")}), 256))`;
  const prefix = Math.min(MAX_PREFIX, Math.floor(MAX_INDEX_BYTES / CHARACTER_BYTES / key.length));
  const starts = key.map((column) => `${quote(column.name)}${isString(column) ? `(${prefix})` : ""}`);
  return [
    `${HASH_COLUMN} binary(32) as (${hash}) stored invisible`,
    `unique key ${HASH_COLUMN} (${HASH_COLUMN})`,
    `key ${HASHED_COLUMNS_INDEX} (${starts.join(", ")})`,
  ];
}
