// Moves many records in one statement, as one JSON parameter. A field `periodStart` is the column `period_start`.
import type { PendingQuery, ReservedSql, Row, Sql, TransactionSql } from "postgres";

export type Queryable = Sql | TransactionSql | ReservedSql;
/** `time` is a `timestamptz` that is milliseconds in records. */
export type ColumnType = "text" | "int" | "bigint" | "boolean" | "time" | "json";
export type Columns<Record> = { [Field in keyof Record]-?: ColumnType };

const columnOf = (field: string): string => `"${field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}"`;

export class Shape<Record extends object> {
  readonly table: string;
  readonly #fields: [field: string, type: ColumnType][];

  constructor(table: string, columns: Columns<Record>) {
    this.table = `tidegate.${table}`;
    this.#fields = Object.entries(columns);
  }

  get fields(): string[] {
    return this.#fields.map(([field]) => field);
  }

  columns(fields = this.fields): string[] {
    return fields.map(columnOf);
  }

  /** A select list that gives records. */
  selection(fields = this.fields): string {
    return this.#only(fields)
      .map(
        ([field, type]) =>
          `${type === "time" ? `(extract(epoch from ${columnOf(field)}) * 1000)::float8` : columnOf(field)} as "${field}"`,
      )
      .join(", ");
  }

  /** A query that gives the rows of parameter `$1`, as `encode` wrote it. */
  given(fields = this.fields): string {
    const values = this.#only(fields).map(([field, type], index) => {
      const text = `(r->>${index})`;
      return `${type === "time" ? `'epoch'::timestamptz + ${text}::float8 * interval '1 ms'` : `${text}::${type}`} as ${columnOf(field)}`;
    });
    return `select ${values.join(", ")} from jsonb_array_elements($1::text::jsonb) r`;
  }

  insertion(): string {
    return `insert into ${this.table} (${this.columns().join(", ")}) ${this.given()}`;
  }

  encode(records: Iterable<Record>, fields = this.fields): string {
    const only = this.#only(fields);
    const rows: unknown[][] = [];
    for (const record of records) rows.push(only.map(([field, type]) => encoded(record[field as keyof Record], type)));
    return JSON.stringify(rows);
  }

  #only(fields: string[]): [string, ColumnType][] {
    return this.#fields.filter(([field]) => fields.includes(field));
  }
}

function encoded(value: unknown, type: ColumnType): unknown {
  if (type === "json") return JSON.stringify(value);
  // PostgreSQL's text holds neither NUL nor half a surrogate pair.
  return typeof value === "string" ? value.replace(/\0|\p{Cs}/gu, "\uFFFD") : value;
}

/** For statements that are built once, from our own names. */
export function prepared<Result extends Row = Row>(
  sql: Queryable,
  text: string,
  ...parameters: (string | number)[]
): PendingQuery<Result[]> {
  return sql.unsafe<Result[]>(text, parameters, { prepare: true });
}
