import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { parseJson, RawJson, Refusal } from "../../../extend.ts";
import { columnKey } from "../../formats/csv/layout.ts";
import type { Row, Step } from "./declare-steps.ts";
import { BadValue, checkNames, type Item, type Target } from "./items.ts";
import { fieldReader, fieldsOf } from "./schema-fields.ts";
import type { Spelling } from "./spelling.ts";
import type { Tally } from "./tally.ts";

/** A write under way takes several round trips, and the database would idle if their answers waited for a whole batch. */
const ROWS_BETWEEN_TURNS = 256;

/** Gives `undefined` for a row that is filtered out. */
type Apply = (row: Row, item: Item) => Row | undefined | Promise<Row | undefined>;

/** The source's columns that the steps name, up to the first step whose needs cannot be known. */
export function columnsNamed(steps: readonly Step[]): { name: string; isOptional: boolean }[] {
  const [step, ...rest] = steps;
  if (!step || step.kind === "map") return [];
  if (step.kind === "filter") return columnsNamed(rest);
  if (step.kind === "schema") return fieldsOf(step.schema);
  const later = columnsNamed(rest).filter(({ name }) => !Object.values(step.names).includes(name));
  return [...Object.keys(step.names).map((name) => ({ name, isOptional: false })), ...later];
}

/** The columns that come out of the steps, if that can be known without a row. */
export function columnsAfter(steps: readonly Step[], source: string[] | undefined): string[] | undefined {
  return steps.reduce((names, step) => {
    if (step.kind === "filter") return names;
    if (step.kind === "rename") return names && checkNames(names.map((name) => renamed(name, step.names)));
    const definition = step.kind === "schema" ? (step.schema.def as { shape?: object; catchall?: unknown }) : {};
    return definition.shape && !definition.catchall ? Object.keys(definition.shape) : undefined;
  }, source);
}

/** The name that a column had before the steps renamed it. */
export function nameBefore(steps: readonly Step[], column: string): string {
  return steps.reduceRight((name, step) => {
    const renames = step.kind === "rename" ? Object.entries(step.names) : [];
    return renames.find(([, to]) => to !== undefined && columnKey(to) === columnKey(name))?.[0] ?? name;
  }, column);
}

function renamed(name: string, names: Record<string, string>): string {
  return Object.hasOwn(names, name) ? (names[name] ?? name) : name;
}

/** Gives a function that takes a batch through the steps, and adds to the target what is not dirty or filtered. */
export function stepRunner(
  steps: readonly Step[],
  spelling: Spelling,
  target: Target,
  tally: Tally,
): (items: Item[]) => Promise<void> {
  const applies = steps.map((step) => applyOf(step, spelling));
  const hasMap = steps.some(({ kind }) => kind === "map");
  let count = 0;
  return async (items) => {
    for (const item of items) {
      if (++count % ROWS_BETWEEN_TURNS === 0) await setImmediate();
      if (item.fault) {
        tally.refuse(item.line, item.fault, item.row);
        continue;
      }
      try {
        let row: Row | undefined = item.row;
        for (const apply of applies) {
          const result = apply(row, item);
          row = result instanceof Promise ? await result : result;
          if (row === undefined) break;
        }
        if (row !== undefined && hasMap) checkMapped(row, item.row);
        if (row === undefined) tally.filtered++;
        else target.add(row, item);
      } catch (error) {
        if (error instanceof BadValue) tally.refuse(item.line, error, item.row);
        else throw error instanceof Refusal ? error : new Error(`A step failed on line ${item.line}`, { cause: error });
      }
      // A source bounds its batches in bytes, but a map can make rows of any size.
      if (hasMap && target.isFull()) await target.write();
    }
  };
}

/** Refuses the values that a slip in a map gives, which a target would store as "NaN" or "{}". */
export function checkMapped(row: Row, asRead: Row): void {
  for (const name in row) {
    const value = row[name];
    if (Number.isNaN(value) && !Object.values(asRead).some((read) => Number.isNaN(read) || read === "NaN")) {
      throw new BadValue(name, "is NaN after the steps. Check what it is computed from, or give null");
    }
    if (typeof value !== "object") continue;
    if (value instanceof Promise) throw new BadValue(name, "is a promise. Await it in the step");
    if (value instanceof Map || value instanceof Set) {
      throw new BadValue(name, "is a Map or a Set. Give an object or an array");
    }
  }
}

/** Steps see a JSON column's objects and arrays. Other JSON stays apart from text and from NULL. */
export function openJson(value: unknown): unknown {
  return value instanceof RawJson && /^\s*[[{]/.test(value.text) ? parseJson(value.text, "value") : value;
}

function applyOf(step: Step, spelling: Spelling): Apply {
  switch (step.kind) {
    case "rename":
      return (row) => {
        const next: Row = {};
        for (const name in row) {
          const newName = renamed(name, step.names);
          if (Object.hasOwn(next, newName))
            throw new BadValue(newName, "is in the row already, and a rename would overwrite it");
          next[newName] = row[name];
        }
        return next;
      };
    case "filter":
      return (row) => {
        const verdict = step.keep(row);
        return verdict instanceof Promise
          ? verdict.then((keeps) => (keeps ? row : undefined))
          : verdict
            ? row
            : undefined;
      };
    case "map":
      return (row, { line, row: asRead }) => {
        // A map may change its argument, and the row as it was read is still needed.
        const next = step.change(row === asRead ? { ...row } : row);
        return next instanceof Promise ? next.then((value) => asRow(value, line)) : asRow(next, line);
      };
    case "schema": {
      const readFields = fieldReader(step.schema, spelling);
      const schema = z.compile(step.schema);
      return (row, item) => {
        const result = schema.safeParse(readFields(row, item));
        if (result.success) return asRow(result.data, item.line);
        const faults = result.error.issues.map(({ path, message }) => [path.join(".") || "row", message] as const);
        const [column = "row", message = ""] = faults[0] ?? [];
        throw new BadValue(column, message, faults.map((fault) => fault.join(": ")).join("; "));
      };
    }
  }
}

function asRow(value: unknown, line: number): Row {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as Row;
  throw new Refusal("invalid", `A step did not give an object for line ${line}.`, {
    fix: "Return the row. To leave one out, use filter.",
  });
}
