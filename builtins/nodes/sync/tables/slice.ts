// Empties the slice that a replace fills, and checks that nothing else is lost with it.
import { allRows, type Reference, Refusal, type Session, type Statement, type Table } from "../../../../extend.ts";
import { joined } from "../../../databases/sql-text/statements.ts";
import type { Bindings } from "../../sql/bindings.ts";
import { withWhere } from "./source.ts";

/** The rows of a table that `where` matches, or all of them. */
export class Slice {
  readonly #session: Session;
  readonly #table: Table;
  readonly #where: string | undefined;
  readonly #bindings: Bindings;

  constructor(session: Session, table: Table, where: string | undefined, bindings: Bindings) {
    this.#session = session;
    this.#table = table;
    this.#where = where;
    this.#bindings = bindings;
  }

  /** Two replaces at once would each miss the other's rows, and both would stay. One order for all prevents deadlock. */
  async lock(): Promise<void> {
    const { sqlName, baseTables = [] } = this.#table;
    for (const name of [sqlName, ...baseTables].sort()) await this.#session.lock(`tidegate replace ${name}`);
  }

  /** Refuses if deleting the slice would make a foreign key delete or change other rows. */
  async checkReferences(): Promise<void> {
    const all = (await this.#session.findReferences?.(this.#table)) ?? [];
    const references = all.filter(({ sqlName }) => sqlName !== this.#table.sqlName || this.#where !== undefined);
    const hidden = await this.#session.hiddenReferences?.(this.#table);
    if (references.length === 0 && !hidden) return;
    // Until the load ends, nobody can add a row that refers to a locked one.
    const locking = this.#filtered(`select count(*) from (select 1 as one from ${this.#table.sqlName}`);
    const [[count] = []] = await allRows(
      this.#session,
      joined(locking, ` ${this.#session.dialect.rowLock}) as locked`),
    );
    if (Number(count) === 0) return;
    for (const reference of references) {
      if (reference.isHidden || (await allRows(this.#session, this.#referringRow(reference))).length > 0) {
        throw referenceRefusal(this.#table, reference);
      }
    }
    if (!hidden) return;
    const fault = `Replacing rows of ${this.#table.name} could change other tables through foreign keys, and ${hidden.cause}.`;
    throw new Refusal("forbidden", `${fault} Nothing was loaded.`, { fix: `${hidden.fix} Or use mode "upsert".` });
  }

  /** Gives the number of rows deleted. */
  async delete(): Promise<number> {
    const before = this.#table.hasNoTriggers === false ? await this.#count() : 0;
    const statement = this.#filtered(`delete from ${this.#table.sqlName}`);
    const deleted = await (this.#session.deleteRows?.(this.#table, statement) ?? this.#session.run(statement));
    if (deleted >= before || (await this.isEmpty())) return deleted;
    const fault = `A trigger or a rule kept ${before - deleted} of the ${before} old rows in ${this.#table.name}`;
    throw new Refusal("conflict", `${fault}, so they would stay beside the new ones. Nothing was loaded.`, {
      fix: 'Use mode "upsert", or give a where that leaves out the rows that are kept.',
    });
  }

  async isEmpty(): Promise<boolean> {
    const anyRow = joined(this.#filtered(`select 1 from ${this.#table.sqlName}`), " limit 1");
    return (await allRows(this.#session, anyRow)).length === 0;
  }

  async hasRowWhere(condition: string): Promise<boolean> {
    const all = this.#filtered(`select 1 from ${this.#table.sqlName}`);
    const anyRow = joined(all, this.#where === undefined ? " where " : " and ", condition, " limit 1");
    return (await allRows(this.#session, anyRow)).length > 0;
  }

  async checkHolds(written: number): Promise<void> {
    if (this.#where === undefined) return;
    const count = await this.#count();
    if (count >= written) return;
    const fault = `${written - count} of the ${written} rows are outside the slice that they replace (${this.#where.trim()})`;
    throw new Refusal("invalid", `${fault}, so the next load would add them again. Nothing was loaded.`, {
      fix: "Check that the source is the right one for this period, or filter its rows.",
    });
  }

  async #count(): Promise<number> {
    const [[count] = []] = await allRows(this.#session, this.#filtered(`select count(*) from ${this.#table.sqlName}`));
    return Number(count);
  }

  #referringRow({ sqlName, columns, referencedColumns }: Reference): Statement {
    const own = columns.map((name) => this.#session.quote(name));
    const head = `select 1 from ${sqlName} where `;
    if (!referencedColumns) return joined(head, own.map((name) => `${name} is not null`).join(" and "), " limit 1");
    const referenced = referencedColumns.map((name) => this.#session.quote(name));
    const inSlice = this.#filtered(`(${own}) in (select ${referenced} from ${this.#table.sqlName}`);
    if (sqlName !== this.#table.sqlName) return joined(head, inSlice, ") limit 1");
    // Rows of the slice may refer to each other.
    return joined(this.#filtered(`select 1 from ${sqlName}`), " is not true and ", inSlice, ") limit 1");
  }

  #filtered(head: string): Statement {
    return withWhere(head, this.#where, this.#session, this.#bindings);
  }
}

function referenceRefusal(table: Table, { name, sqlName, action, isHidden }: Reference): Refusal {
  const key = `the foreign key "${name}"${action ? ` (ON DELETE ${action})` : ""}`;
  const outside = sqlName === table.sqlName ? " outside the slice" : "";
  const fault = isHidden
    ? `Replacing rows of ${table.name} could change ${sqlName} through ${key}, and this account cannot read all of that table.`
    : `Replacing rows of ${table.name} would change rows of ${sqlName}${outside} through ${key}.`;
  return new Refusal("conflict", `${fault} Nothing was loaded.`, {
    fix: 'Use mode "upsert", or delete the rows that refer to them in a SQL node before this one.',
  });
}
