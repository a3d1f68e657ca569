// One refused row undoes a whole COPY. So once a constraint has refused a row, later COPYs test it in their WHERE, and
// pass over the rows that break it. Each of those is then offered to the table on the server, for the table's own verdict.
import {
  allRows,
  bound,
  type Cell,
  type CopyScreen,
  type CopyStream,
  type DriverSession,
  type RowFault,
  type Table,
  type TableColumn,
} from "../../../extend.ts";
import { columnList, quote } from "./tables.ts";

/** The message by which the server reports a row that it passed over. Its context has the row's line. */
export const PASSED_OVER = "tidegate: passed over";
const PASS_OVER = "pg_temp.tidegate_pass_over";
const OFFER = "pg_temp.tidegate_offer";
const [NOT_NULL, FOREIGN_KEY, UNIQUE, CHECK] = ["23502", "23503", "23505", "23514"];

/** The fields of the server's errors and notices that are read here. */
export interface ServerMessage {
  code?: string;
  message?: string;
  detail?: string;
  where?: string;
  column_name?: string;
  constraint_name?: string;
}

/** What a screen needs of the driver. */
export interface ScreenDriver {
  session: DriverSession;
  /** `onPassedOver` gets the notices that say `PASSED_OVER`. */
  copyWhere(
    columns: TableColumn[],
    condition: string,
    onPassedOver: (notice: ServerMessage) => void,
  ): Promise<CopyStream>;
  faultOf(error: ServerMessage): RowFault | undefined;
}

interface Test {
  /** True for a row that breaks the constraint. */
  breaks: string;
  /** A function that the condition calls, since COPY's WHERE takes no subquery. */
  lookup?: { name: string; definition: string };
}

/** Which row of a COPY a message is about, from 0. */
export function indexInCopy({ where = "" }: ServerMessage): number | undefined {
  const [, line] = /^COPY [^,]*, line (\d+)/m.exec(where) ?? [];
  return line === undefined ? undefined : Number(line) - 1;
}

export class Screen implements CopyScreen {
  readonly #tests = new Map<string, Test>();
  #passedOver: (number | undefined)[] = [];
  readonly #driver: ScreenDriver;
  readonly #table: Table;

  constructor(driver: ScreenDriver, table: Table) {
    this.#driver = driver;
    this.#table = table;
  }

  async learn(error: unknown): Promise<boolean> {
    const { code, column_name: column, constraint_name: constraint } = error as ServerMessage;
    const name = code === NOT_NULL ? column : constraint;
    const id = `${code} ${name}`;
    // A trigger may mend a row before the constraints see it.
    if (name === undefined || this.#tests.has(id) || !this.#table.hasNoTriggers) return false;
    const [[mayDefine] = []] = await allRows(
      this.#driver.session,
      `select has_database_privilege(current_database(), 'temp') and has_language_privilege(oid, 'usage')
        from pg_language where lanname = 'plpgsql'`,
    );
    const test = mayDefine ? await this.#testOf(code, name) : undefined;
    if (test) this.#tests.set(id, test);
    return test !== undefined;
  }

  async copyIn(columns: TableColumn[]): Promise<CopyStream> {
    const { session, copyWhere } = this.#driver;
    const tests = [...this.#tests.values()];
    // STABLE lets COPY go on inserting many rows at once. INFO reaches the client whatever its settings.
    await session.run(`create function ${PASS_OVER}() returns boolean stable language plpgsql
      as ${literal(`begin raise info '${PASSED_OVER}'; return false; end`)}`);
    for (const { lookup } of tests) if (lookup) await session.run(lookup.definition);
    this.#passedOver = [];
    const condition = `case when ${tests.map(({ breaks }) => breaks).join(" or ")} then ${PASS_OVER}() else true end`;
    return copyWhere(columns, condition, (notice) => this.#passedOver.push(indexInCopy(notice)));
  }

  async refused(
    columns: TableColumn[],
    rowsAt: (indexes: number[]) => Cell[][],
  ): Promise<Map<number, RowFault> | undefined> {
    const { session, faultOf } = this.#driver;
    const indexes = this.#passedOver.filter((index) => index !== undefined);
    // The server may word its messages in another language.
    if (indexes.length < this.#passedOver.length) return undefined;
    await session.run(offerDefinition(this.#table, columns));
    const errors = (await allRows(session, {
      parts: [`select * from ${OFFER}(`, "::jsonb)"],
      values: [JSON.stringify(rowsAt(indexes))],
    })) as [string, string, string][];
    // Behind a pooler, they would outlive the load.
    const lookups = [...this.#tests.values()].flatMap(({ lookup }) => lookup?.name ?? []);
    await session.run(`drop function ${[PASS_OVER, OFFER, ...lookups]}`);
    const faults = new Map<number, RowFault>();
    for (const [at, [code, message, detail]] of errors.entries()) {
      const fault = faultOf({ code, message, detail });
      if (fault) faults.set(indexes[at] as number, fault);
    }
    return faults.size === indexes.length ? faults : undefined;
  }

  async #testOf(code: string | undefined, name: string): Promise<Test | undefined> {
    if (code === NOT_NULL) return this.#areTestable([name]) ? { breaks: `num_nulls(${quote(name)}) = 1` } : undefined;
    if (code === CHECK) return this.#checkTest(name);
    return code === UNIQUE || code === FOREIGN_KEY ? this.#keyTest(code, name) : undefined;
  }

  /** COPY's WHERE sees neither generated nor system columns. */
  #areTestable(names: (string | null)[]): boolean {
    return names.every((name) => this.#table.columns.some((column) => column.name === name && !column.isGenerated));
  }

  async #checkTest(name: string): Promise<Test | undefined> {
    const rows = (await allRows(
      this.#driver.session,
      bound`select attname, pg_get_expr(conbin, conrelid) from pg_constraint cross join unnest(conkey) as number
        left join pg_attribute on attrelid = conrelid and attnum = number
        where conrelid = ${this.#table.sqlName}::text::regclass and conname = ${name} and contype = 'c'`,
    )) as [string | null, string][];
    if (!rows[0] || !this.#areTestable(rows.map(([column]) => column))) return undefined;
    return { breaks: `(${rows[0][1]}) is false` };
  }

  /** Not for a key that refers to its own table, or a deferrable index: the rows that follow could mend those. */
  async #keyTest(code: string, name: string): Promise<Test | undefined> {
    const { sqlName } = this.#table;
    const rows = (await allRows(
      this.#driver.session,
      bound`with keys (code, own, other, owns, others) as (
          select '23503', conrelid, confrelid, conkey, confkey from pg_constraint
            where conname = ${name} and contype = 'f' and confrelid <> conrelid
          union all
          select '23505', indrelid, indrelid, indkey[0:indnkeyatts - 1], indkey[0:indnkeyatts - 1]
            from pg_index join pg_class on oid = indexrelid
            where relname = ${name} and indimmediate and indpred is null and indexprs is null
        )
        select mine.attname, format_type(mine.atttypid, -1), theirs.attname, other::regclass::text
        from keys cross join unnest(owns, others) as pairs (own_number, other_number)
        join pg_attribute as mine on mine.attrelid = own and mine.attnum = own_number
        join pg_attribute as theirs on theirs.attrelid = other and theirs.attnum = other_number
        where code = ${code} and own = ${sqlName}::text::regclass`,
    )) as [string, string, string, string][];
    if (!rows[0] || !this.#areTestable(rows.map(([column]) => column))) return undefined;
    const lookup = `pg_temp.tidegate_has_key_${this.#tests.size}`;
    const sameKey = rows.map(([, , column], at) => `stored.${quote(column)} = $${at + 1}`).join(" and ");
    const body = `begin return exists (select from ${rows[0][3]} as stored where ${sameKey}); end`;
    // Only a volatile function sees the rows that this COPY has inserted. A plan made for an empty table would scan it.
    const definition = `create function ${lookup}(${rows.map(([, type]) => type)}) returns boolean strict language plpgsql
      ${code === UNIQUE ? "volatile" : "stable"} set enable_seqscan = off set jit = off as ${literal(body)}`;
    const breaks = `${lookup}(${rows.map(([column]) => quote(column))}) is ${code === UNIQUE}`;
    return { breaks, lookup: { name: lookup, definition } };
  }
}

/** It gives an error for each row, and stops at the first row that the table takes. */
function offerDefinition(table: Table, columns: TableColumn[]): string {
  const values = columns.map(({ type }, index) => `(cells->>${index})::${type}`);
  const body = `declare cells jsonb; begin
    for cells in select jsonb_array_elements($1) loop
      begin
        insert into ${table.sqlName} (${columnList(columns)}) overriding system value values (${values});
        return;
      exception when others then
        get stacked diagnostics code = returned_sqlstate, message = message_text, detail = pg_exception_detail;
        return next;
      end;
    end loop; end`;
  return `create function ${OFFER}(jsonb) returns table (code text, message text, detail text) language plpgsql as ${literal(body)}`;
}

/** A load's session has standard_conforming_strings on. */
function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
