/** `timestamp` has no zone; `instant` has one. `bits` is a fixed number of bits. */
export type ColumnKind =
  | "integer"
  | "bigint"
  | "decimal"
  | "float"
  | "boolean"
  | "date"
  | "timestamp"
  | "instant"
  | "json"
  | "binary"
  | "bits"
  | "array"
  | "text";

/** A column of a result or of a table. */
export interface Column {
  name: string;
  kind: ColumnKind;
  /** How many digits it keeps after a number's point, or after a time's seconds. Absent if it keeps all. */
  scale?: number;
  /** How many digits a `decimal` has in all. Absent if any number of them may come. */
  precision?: number;
  /** The most characters of a `text` value, or bytes of a `binary` one. Absent if that is not known. */
  length?: number;
  /** Set for a `bigint` that may reach 2^64 - 1. */
  isUnsigned?: boolean;
  /** Set for a `float` of four bytes. */
  isSingle?: boolean;
  /** How many bits a `bits` column has. */
  width?: number;
  /** Set for a `text` column whose type has no blank value, such as a UUID. Blank text is then NULL. */
  hasNoBlank?: boolean;
  /** Set if its text is an amount with a currency sign, and two decimals after a point. */
  isMoney?: boolean;
  /** Its exact type in the kind of database that it comes from, such as `uuid`, for a copy in the same kind. */
  native?: { database: string; type: string };
  /** Why the database would store something else for this cell, such as "is not a year of four digits". */
  alters?(cell: string): string | undefined;
}
