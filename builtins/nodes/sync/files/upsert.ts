// An upsert first writes the new rows to a file of their own. The target is then written again: its old rows whose keys
// are not among the new ones, and the last new row of each key.
import { createHash } from "node:crypto";
import { type InputFile, Refusal } from "../../../../extend.ts";
import { mayBeThousands } from "../../../formats/spelling/column-habits.ts";
import { textOf } from "../cells.ts";
import type { Row } from "../declare-steps.ts";
import { BadValue } from "../items.ts";
import { copyRows, faultInTarget, type RowDraft, rowsOfTarget } from "./draft.ts";
import type { Place } from "./place.ts";

/** The new rows' keys are held in memory, and no rows are. */
export const MAX_UPSERT_KEYS = 5_000_000;
/** A longer key is held as its hash. */
const MAX_KEY_CHARACTERS = 44;

const NUMBER = /^(?:\+|(-))?(\d{1,100})(?:\.(\d{0,100}))?$/;

/** Keys are compared as text, which is all that a CSV file keeps of them, except in the columns of `numbers`. */
export function keyOf(row: Row, key: string[], numbers: string[] = []): string {
  const parts = key.map((name) => {
    const value = (Object.hasOwn(row, name) ? row[name] : null) ?? "";
    if (value === "") throw new BadValue(name, "is part of the key, and is empty");
    return numbers.includes(name) ? plainNumber(textOf(value, name)) : textOf(value, name);
  });
  const text = JSON.stringify(parts);
  return text.length > MAX_KEY_CHARACTERS ? createHash("sha256").update(text).digest("base64") : text;
}

/** 7 for 007 and 7.0. 7.000 could be seven thousand, and stays as it is. */
function plainNumber(text: string): string {
  const [, sign = "", whole, fraction = ""] = NUMBER.exec(text.trim()) ?? [];
  if (whole === undefined || mayBeThousands(text.trim())) return text;
  return sign + `${BigInt(whole)}.${fraction}`.replace(/\.?0*$/, "");
}

export interface UpsertOptions {
  key: string[];
  /** The key's columns in which the new rows have numbers. */
  numbers: string[];
  leftOut?: string[] | undefined;
}

export async function mergeByKey(
  place: Place,
  { key, numbers, leftOut = [] }: UpsertOptions,
  files: { existing: InputFile | undefined; added: InputFile },
  merged: RowDraft,
): Promise<void> {
  const lastLines = new Map<string, number>();
  const accounted = new Set(leftOut);
  // The keys are read back, since the format may have changed how they are spelled.
  for await (const items of rowsOfTarget(place, files.added, merged.columns)) {
    for (const { line, row } of items) {
      lastLines.set(keyOf(row, key, numbers), line);
      for (const name in row) accounted.add(name);
    }
    if (lastLines.size > MAX_UPSERT_KEYS) {
      throw new Refusal("too-large", `The upsert into ${place.path} has over ${MAX_UPSERT_KEYS} keys.`, {
        fix: "Use a table.",
      });
    }
  }
  const isUntouched = (row: Row, line: number): boolean => {
    try {
      if (!lastLines.has(keyOf(row, key, numbers))) return true;
    } catch (error) {
      throw error instanceof BadValue ? faultInTarget(place, line, error) : error;
    }
    const lost = Object.keys(row).find((name) => row[name] !== null && !accounted.has(name));
    if (lost === undefined) return false;
    const fault = `The source has no column "${lost}", so line ${line} of ${place.path} would lose its value.`;
    throw new Refusal("invalid", `${fault} Nothing was loaded.`, {
      fix: `Check the source. If it is meant, add leftOut: ["${lost}"] to "to".`,
    });
  };
  if (files.existing) await copyRows(place, files.existing, merged, isUntouched);
  await copyRows(place, files.added, merged, (row, line) => lastLines.get(keyOf(row, key, numbers)) === line);
}
