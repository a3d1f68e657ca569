// Sources give text where a row schema wants numbers, booleans and dates. This reads it before the schema is asked.
import type { z } from "zod";
import { fitsNumber, RawJson } from "../../../extend.ts";
import type { Row } from "./declare-steps.ts";
import { BadValue, type Item } from "./items.ts";
import { fitsFractions } from "./precision.ts";
import { hasOffset, type Spelling, wholeNumber, withoutTime } from "./spelling.ts";

const JSON_NUMBER = /^-?\d[\d.]*(e[-+]?\d+)?$/i;

/** The parts of zod's definitions that a sync looks at. */
export interface Definition {
  type: string;
  format?: string;
  local?: boolean;
  checks?: z.core.$ZodType[];
  shape?: Record<string, z.core.$ZodType>;
  innerType?: z.core.$ZodType;
  catchall?: z.core.$ZodType;
  in?: z.core.$ZodType;
  out?: z.core.$ZodType;
  entries?: Record<string, unknown>;
  values?: unknown[];
}

interface Field {
  name: string;
  type: string;
  /** What NULL becomes: a field that is only optional would refuse it. */
  empty: null | undefined;
  read: ((text: string, item: Item) => unknown) | undefined;
}

/** What a schema takes in, under its wrappers, and the wrappers' names. */
function inputOf(schema: z.core.$ZodType, wrappers: string[] = []): Definition & { wrappers: string[] } {
  const definition = schema._zod.def as Definition;
  const inner = definition.innerType ?? definition.in;
  return inner ? inputOf(inner, [...wrappers, definition.type]) : { ...definition, wrappers };
}

/** The fields of an object schema; none for any other. */
export function fieldsOf(schema: z.ZodType): { name: string; isOptional: boolean; schema: z.core.$ZodType }[] {
  return Object.entries(inputOf(schema).shape ?? {}).map(([name, field]) => {
    return { name, isOptional: field._zod.optin !== undefined, schema: field };
  });
}

export function fieldReader(schema: z.ZodType, spelling: Spelling): (row: Row, item: Item) => Row {
  const fields = fieldsOf(schema).map(({ name, isOptional, schema }): Field => {
    const input = inputOf(schema);
    const empty = isOptional && !input.wrappers.includes("nullable") ? undefined : null;
    return { name, empty, type: input.type, read: textReader(name, input, spelling) };
  });
  const { type: schemaType, catchall } = schema._zod.def as Definition;
  const dropsOthers = schemaType === "object" && !catchall;
  return (given, item) => {
    const row: Row = dropsOthers ? {} : { ...given };
    for (const field of fields) {
      const value = given[field.name];
      if (value !== undefined) row[field.name] = readField(field, value, item);
    }
    return row;
  };
}

function readField({ name, empty, type, read }: Field, value: unknown, item: Item): unknown {
  if (value === null) return empty;
  if (!read) return type === "string" && value instanceof RawJson ? value.text : value;
  if (typeof value === "string") return isBlank(value) ? empty : read(value, item);
  if (!(value instanceof RawJson) && (typeof value !== "number" || type === "number")) return value;
  // JSON's numbers have decimal points, whatever the file's text has.
  const text = String(value);
  if (type === "bigint" && JSON_NUMBER.test(text)) return BigInt(wholeNumber(text, name));
  if (type === "number" && JSON_NUMBER.test(text)) return exactNumber(text, name);
  return value instanceof RawJson || type === "boolean" ? read(text, item) : value;
}

function exactNumber(number: string, column: string): number {
  if (number.length < 16 || fitsNumber(number)) return Number(number);
  throw new BadValue(column, "has more digits than z.number() can hold; use z.string() or z.bigint()");
}

export function isBlank(text: string): boolean {
  return !(text.charCodeAt(0) > 32) && text.trim() === "";
}

/** The schema itself or the check of it that names a format, such as "safeint" or "datetime". */
export function formatOf(schema: Definition): Definition | undefined {
  return [schema, ...(schema.checks ?? []).map((check) => check._zod.def as Definition)].find((d) => d.format);
}

function textReader(name: string, input: Definition, spelling: Spelling): Field["read"] {
  const formatted = formatOf(input);
  const inUtc = (iso: string): string => `${spelling.wallTime(iso, "UTC", name)}Z`;
  switch (input.type === "string" ? `${formatted?.format} text` : input.type) {
    case "number": {
      const isWhole = /int/.test(formatted?.format ?? "");
      return (text, item) => exactNumber(spelling.number(text, name, item, isWhole), name);
    }
    case "bigint":
      return (text, item) => BigInt(spelling.integer(text, name, item));
    case "boolean":
      return (text, item) => spelling.boolean(text, name, item);
    case "date":
      return (text, item) => {
        const iso = spelling.dateTime(text, name, item);
        if (fitsFractions(iso, 3)) return new Date(inUtc(iso));
        throw new BadValue(name, "has digits past the millisecond, which z.date() cannot hold; use z.iso.datetime()");
      };
    case "date text":
      return (text, item) => {
        const iso = spelling.dateTime(text, name, item);
        const isInstant = iso.includes("T") && hasOffset(iso);
        return withoutTime(isInstant ? spelling.wallTime(iso, spelling.timeZone, name) : iso);
      };
    case "datetime text":
      return (text, item) => {
        const iso = spelling.dateTime(text, name, item);
        if (iso.endsWith("Z")) return iso;
        return formatted?.local && !hasOffset(iso) ? iso.padEnd(19, "T00:00:00") : inUtc(iso);
      };
    default:
      return undefined;
  }
}
