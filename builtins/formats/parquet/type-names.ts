// The types that a declaration can give a column.
import { z } from "zod";

export const MAX_DECIMAL_DIGITS = 38;
export const DECIMAL_TYPE = /^decimal\((\d+), ?(\d+)\)$/;
const PLAIN_TYPES = [
  ...(["text", "boolean", "integer", "bigint", "real", "float", "date"] as const),
  ...(["timestamp", "instant", "json", "binary"] as const),
];

export type PlainType = (typeof PLAIN_TYPES)[number];
export type ParquetType = PlainType | `decimal(${string})`;

function isType(type: unknown): boolean {
  const [, precision, scale] = (DECIMAL_TYPE.exec(String(type)) ?? []).map(Number);
  if (precision === undefined || scale === undefined) return PLAIN_TYPES.includes(type as PlainType);
  return precision >= Math.max(scale, 1) && precision <= MAX_DECIMAL_DIGITS;
}

export const typeSchema = z.custom<ParquetType>(
  isType,
  `is not ${PLAIN_TYPES.join(", ")}, or a decimal of up to ${MAX_DECIMAL_DIGITS} digits, such as "decimal(12, 2)".`,
);
