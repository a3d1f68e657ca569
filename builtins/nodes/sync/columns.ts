// What is known of a sync's columns before any row comes.
import { type Column, type FileColumn, Refusal } from "../../../extend.ts";
import { typedColumns } from "./column-types.ts";
import type { Step } from "./declare-steps.ts";
import type { Source } from "./items.ts";
import { columnsAfter, columnsNamed, nameBefore } from "./steps.ts";

/** A missing column would make every row dirty, and hide the cause. */
export function checkColumns({ names }: Source, steps: readonly Step[]): void {
  const missing = columnsNamed(steps).filter(({ name, isOptional }) => names && !isOptional && !names.includes(name));
  if (missing.length > 0) {
    throw new Refusal("invalid", `The source has no column "${missing.map(({ name }) => name).join('" or "')}".`, {
      fix: `It has: ${names?.join(", ")}. Correct the source, or add a rename step.`,
    });
  }
}

/** The columns that every row will bring to the target, if that can be known. */
export function expectedColumns({ names }: Source, steps: readonly Step[]): string[] | undefined {
  const absent = columnsNamed(steps).filter(({ name, isOptional }) => isOptional && !names?.includes(name));
  return columnsAfter(steps, names)?.filter((name) => !absent.some((column) => column.name === name));
}

/** What a table's load asks about its source. Columns have the names that steps give them. */
export interface SourceColumns {
  /** `undefined` if each row has its own. */
  sourceNames(): string[] | undefined;
  /** The typed column whose values reach this name unchanged. */
  sourceColumn(name: string): Column | undefined;
  isGeneratedInSource(name: string): boolean;
  /** The schema's optional fields that the source may lack, and the source's columns that the schema drops. */
  unmatched(): { fields: string[]; columns: string[] };
}

/** Ask once the source is open. */
export function sourceColumns(source: () => Source | undefined, steps: readonly Step[]): SourceColumns {
  const renames = steps.filter(({ kind }) => kind === "rename");
  const hasMap = steps.some(({ kind }) => kind === "map");
  // A map may make the columns that a later rename names, so the names found here can repeat.
  const sourceNames = (): string[] | undefined =>
    source()?.names?.flatMap((name) => columnsAfter(renames, [name]) ?? []);
  return {
    sourceNames,
    sourceColumn: (name) => (hasMap ? undefined : source()?.columns?.[sourceNames()?.indexOf(name) ?? -1]),
    isGeneratedInSource: (name) => source()?.generated?.includes(nameBefore(steps, name)) ?? false,
    unmatched() {
      const named = columnsNamed(steps);
      const names = source()?.names ?? [];
      const dropsOthers = !hasMap && columnsAfter(steps, undefined) !== undefined;
      return {
        fields: named.filter(({ name, isOptional }) => isOptional && !names.includes(name)).map(({ name }) => name),
        columns: dropsOthers ? names.filter((name) => !named.some((field) => field.name === name)) : [],
      };
    },
  };
}

/** The columns of a file that the rows go to. Only a typed source or a schema gives their kinds. */
export function columnsWritten(source: Source | undefined, steps: readonly Step[]): FileColumn[] | undefined {
  const typed = typedColumns({ columns: source?.columns, names: undefined }, steps);
  const byName = new Map(typed?.map((column) => [column.name, column]));
  return columnsAfter(steps, source?.names)?.map((name) => byName.get(name) ?? { name });
}
