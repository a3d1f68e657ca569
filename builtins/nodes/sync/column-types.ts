// The types of the columns that come out of a sync's steps, for a target that must make columns for them.
import type { z } from "zod";
import type { Column, ColumnKind } from "../../../extend.ts";
import type { Step } from "./declare-steps.ts";
import type { Source } from "./items.ts";
import { type Definition, formatOf } from "./schema-fields.ts";
import { columnsAfter } from "./steps.ts";

/** It has no `kind` if its values could be anything. */
export type TypedColumn = Omit<Column, "kind"> & { kind: ColumnKind | undefined };

const KINDS: Record<string, ColumnKind> = {
  string: "text",
  "string date": "date",
  "string datetime": "instant",
  number: "float",
  "number safeint": "bigint",
  "number int32": "integer",
  "number uint32": "bigint",
  bigint: "bigint",
  boolean: "boolean",
  date: "instant",
  object: "json",
  array: "json",
  tuple: "json",
  record: "json",
};

/** For a field's kind, the source's kinds that say more exactly what its values are. */
const MORE_EXACT: Partial<Record<ColumnKind, ColumnKind[]>> = {
  float: ["integer", "bigint", "decimal"],
  bigint: ["bigint", "decimal"],
  text: ["bigint", "decimal"],
};

/** `undefined` if not even their names are known before the rows come. */
export function typedColumns(
  source: Pick<Source, "names" | "columns">,
  steps: readonly Step[],
): TypedColumn[] | undefined {
  const read = source.columns ?? source.names?.map((name): Column => ({ name, kind: "text" }));
  return steps.reduce<TypedColumn[] | undefined>((columns, step) => {
    if (step.kind === "filter") return columns;
    if (step.kind === "map") return undefined;
    if (step.kind === "rename") {
      return columns?.map((column) => ({ ...column, name: columnsAfter([step], [column.name])?.[0] ?? column.name }));
    }
    const { shape } = outputOf(step.schema);
    if (!shape) return undefined;
    const fields = Object.entries(shape).map(([name, field]) => {
      const before = columns?.find((column) => column.name === name);
      return columnOf(name, outputOf(field), before);
    });
    const keepsOthers = columnsAfter([step], undefined) === undefined;
    return [...fields, ...(columns?.filter(({ name }) => keepsOthers && !Object.hasOwn(shape, name)) ?? [])];
  }, read);
}

/** What a schema gives, under its wrappers. `isPiped`: code may have changed the value on the way. */
function outputOf(schema: z.core.$ZodType, isPiped = false): Definition & { isPiped: boolean } {
  const definition = schema._zod.def as Definition;
  const inner = definition.innerType ?? definition.out;
  return inner ? outputOf(inner, isPiped || definition.type === "pipe") : { ...definition, isPiped };
}

function columnOf(name: string, field: ReturnType<typeof outputOf>, before: TypedColumn | undefined): TypedColumn {
  const kind = kindOf(field);
  if (!before?.kind || field.isPiped) return { name, kind };
  const passesAsItIs = field.type === "any" || field.type === "unknown";
  return passesAsItIs || (kind && MORE_EXACT[kind]?.includes(before.kind)) ? before : { name, kind };
}

function kindOf(field: Definition): ColumnKind | undefined {
  const members = field.values ?? (field.entries && Object.values(field.entries));
  if (members) {
    const [type, other] = new Set(members.filter((member) => member !== null).map((member) => typeof member));
    return other ? undefined : KINDS[type ?? ""];
  }
  const formatted = formatOf(field);
  if (formatted?.format === "datetime" && formatted.local) return "timestamp";
  return KINDS[`${field.type} ${formatted?.format}`] ?? KINDS[field.type];
}
