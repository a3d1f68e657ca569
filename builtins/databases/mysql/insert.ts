import { bytesOf, type Cell, type Statement, type Table, type TableColumn } from "../../../extend.ts";
import { quote } from "./tables.ts";

const MAX_PLACEHOLDERS = 65_535;
// Few sizes of statement, so each is prepared once; and far below the smallest default max_allowed_packet, 4 MiB.
const STATEMENT_ROWS = 500;
const STATEMENT_CHARACTERS = 512 * 1024;
/** The server opens the table once for each subquery, and slows down sharply with many. */
const STATEMENT_SUBQUERIES = 50;

/** `run` gives the number of rows that a statement found. */
export async function insertRows(
  run: (statement: Statement) => Promise<number>,
  table: Table,
  columns: TableColumn[],
  rows: Cell[][],
  key: string[] | undefined,
): Promise<void> {
  const lacking = key ? table.columns.filter((column) => !column.isGenerated && !columns.includes(column)) : [];
  // An upsert checks the new row's constraints before it looks for the old row. A refused batch ends up here, row by row.
  if (key && lacking.length > 0 && rows.length === 1 && (await run(update(table, columns, rows[0] ?? [], key))) > 0)
    return;
  const carried = lacking.filter(({ isRequired, hasDefault }) => isRequired && !hasDefault);
  for (const statement of insertStatements(table, columns, rows, key, carried)) await run(statement);
}

/** `carried` columns take the values of the row that has the key, so that NOT NULL lets the update through. */
function* insertStatements(
  table: Table,
  columns: TableColumn[],
  rows: Cell[][],
  key: string[] | undefined,
  carried: TableColumn[],
): Generator<Statement> {
  const names = columns.map(({ name }) => quote(name));
  const head = `insert into ${table.sqlName} (${[...names, ...carried.map(({ name }) => quote(name))]}) values (`;
  const tail = key ? `) on duplicate key update ${updates(names, key.map(quote))}` : ")";
  const keyIndexes = key?.map((name) => columns.findIndex((column) => column.name === name)) ?? [];
  const { parts: rowParts, end: rowEnd } = rowTemplate(table, columns.length, key ?? [], carried);
  const mostRows = Math.min(
    STATEMENT_ROWS,
    Math.floor(MAX_PLACEHOLDERS / rowParts.length),
    Math.ceil(STATEMENT_SUBQUERIES / carried.length),
  );
  let values: unknown[] = [];
  let characters = 0;
  let parts: string[] = [];
  for (const [rowIndex, cells] of rows.entries()) {
    const start = values.length;
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index] ?? null;
      values.push(valueOfCell(cell, columns[index]));
      characters += cell?.length ?? 0;
    }
    for (const _ of carried) values.push(...keyIndexes.map((index) => values[start + index]));
    const isFull = values.length === mostRows * rowParts.length || characters > STATEMENT_CHARACTERS;
    if (!isFull && rowIndex < rows.length - 1) continue;
    if (parts.length !== values.length + 1) {
      const betweenRows = `${rowEnd}),(`;
      parts = values.map((_, index) => (index === 0 ? head : rowParts[index % rowParts.length] || betweenRows));
      parts.push(rowEnd + tail);
    }
    yield { parts, values };
    values = [];
    characters = 0;
  }
}

/** The text before each of a row's values, and after the last. */
function rowTemplate(
  table: Table,
  cellCount: number,
  key: string[],
  carried: TableColumn[],
): { parts: string[]; end: string } {
  const parts = Array.from({ length: cellCount }, (_, index): string => (index === 0 ? "" : ","));
  let end = "";
  for (const { name } of carried) {
    // MySQL lets an insert read its own table only through a derived one.
    const head = `${end}, (select * from (select ${quote(name)} from ${table.sqlName} where`;
    parts.push(...key.map((part, index) => `${index === 0 ? head : " and"} ${quote(part)} = `));
    end = " limit 1) as stored_row)";
  }
  return { parts, end };
}

function update(table: Table, columns: TableColumn[], cells: Cell[], key: string[]): Statement {
  const fields = columns.map((column, index) => ({
    name: column.name,
    value: valueOfCell(cells[index] ?? null, column),
  }));
  const keyFields = fields.filter(({ name }) => key.includes(name));
  const others = fields.filter(({ name }) => !key.includes(name));
  const first = quote(key[0] ?? "");
  const parts = [
    ...others.map(({ name }) => `, ${quote(name)} = `),
    ...keyFields.map(({ name }, index) => ` ${index === 0 ? "where" : "and"} ${quote(name)} = `),
    "",
  ];
  parts[0] = `update ${table.sqlName} set ${first} = ${first}${parts[0]}`;
  return { parts, values: [...others, ...keyFields].map(({ value }) => value) };
}

function valueOfCell(cell: Cell, column: TableColumn | undefined): unknown {
  if (cell === null) return null;
  if (column?.kind === "bits") return BigInt(`0b${cell}`);
  return column?.kind === "binary" ? bytesOf(cell) : cell;
}

// MySQL updates whichever row any unique index collides with. If that row has another key, the subquery fails.
function updates(names: string[], key: string[]): string {
  const isSameRow = key.map((name) => `${name} <=> values(${name})`).join(" and ");
  const guard = `${key[0]} = if(${isSameRow}, ${key[0]}, (select 1 union all select 2))`;
  return [guard, ...names.filter((name) => !key.includes(name)).map((name) => `${name} = values(${name})`)].join(", ");
}
