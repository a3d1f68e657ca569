// How one entry of a table of options gives the option's type, its check, its default and its field in the manifest.
import type { z } from "zod";
import { cosmetic } from "./values.ts";

interface Details<Stored> {
  /** Its name in the manifest, where that differs: a duration's ends in `Ms`. */
  field?: string;
  /** Checks what users write and turns it into what is stored, where the two differ. */
  read?: z.ZodType<Stored>;
  /**
   * What the manifest holds when the option is not set. Leave this out of a new option: its field is then absent, so
   * that the tasks that do not set it keep their versions. The rule that reads it gives the default, with `??`.
   */
  unset?: Stored | null;
  /** It changes no run. */
  cosmetic?: boolean;
}

export type Option<Stored = unknown> = Details<Stored> & { stored: z.ZodType<Stored> };
type Options = Record<string, Option>;

/** Declares an option. `stored` is the schema of its value in the manifest. */
export function option<Schema extends z.ZodType, const Given extends Details<z.output<Schema>> = Record<never, never>>(
  stored: Schema,
  details?: Given,
): Given & { stored: Schema } {
  return { ...(details as Given), stored };
}

/** Gives a reader the type that users' editors show, where zod infers a wider one. */
export function written<Written>(): <Read extends z.ZodType>(read: Read) => z.ZodType<z.output<Read>, Written> {
  return (read) => read as never;
}

type StoredBy<Each extends Option> = z.output<Each["stored"]>;

/** The options as users write them. */
export type WrittenOptions<Table extends Options> = {
  [Name in keyof Table]?: z.input<Table[Name] extends { read: infer Read } ? Read : Table[Name]["stored"]>;
};

type Readers<Table extends Options> = { [Name in keyof Table]: z.ZodOptional<z.ZodType<StoredBy<Table[Name]>>> };

type Fields<Table extends Options> = {
  [Name in keyof Table as Table[Name] extends { field: infer Field extends string }
    ? Field
    : Name]: Table[Name] extends { unset: infer Unset }
    ? z.ZodType<StoredBy<Table[Name]> | (Unset & null)>
    : z.ZodOptional<z.ZodType<StoredBy<Table[Name]>>>;
};

/** The schemas that check a declaration, by option. */
export function readersOf<Table extends Options>(table: Table): Readers<Table> {
  const readers = Object.entries(table).map(([name, { read, stored }]) => [name, (read ?? stored).optional()]);
  return Object.fromEntries(readers);
}

/** The schemas that check a manifest, by field. */
export function fieldsOf<Table extends Options>(table: Table): Fields<Table> {
  const fields = Object.entries(table).map(([name, each]) => {
    const schema = fieldSchema(each);
    return [each.field ?? name, each.cosmetic ? cosmetic(schema) : schema];
  });
  return Object.fromEntries(fields);
}

function fieldSchema({ stored, unset }: Option): z.ZodType {
  if (unset === undefined) return stored.optional();
  return unset === null ? stored.nullable() : stored;
}

/** What the manifest holds for options that `readersOf` has read. */
export function storedValues<Table extends Options>(
  table: Table,
  read: Record<string, unknown>,
  defaults: Record<string, unknown>,
): z.output<z.ZodObject<Fields<Table>>> {
  const values: Record<string, unknown> = {};
  for (const [name, { field = name, unset }] of Object.entries(table)) {
    const value = read[name] ?? defaults[name] ?? unset;
    if (value !== undefined) values[field] = value;
  }
  return values as z.output<z.ZodObject<Fields<Table>>>;
}
