// Marks in a table of ours beside the target, written in the load's transaction.
import { allRows, type Session, type Statement, type Table } from "../../../../extend.ts";
import { commit } from "../../../databases/commit.ts";
import type { Connection } from "../../../databases/connection.ts";
import { createOwnTable, ownTableName } from "../tables/own-tables.ts";
import { findTable } from "../tables/source.ts";
import type { MarkOwner, MarkRecord, Marks } from "./marks.ts";

const NAME = "tidegate_cursors";

/** Call it outside a transaction. `read` and `save` then belong in the load's. */
export async function tableMarks(session: Session, target: string, owner: MarkOwner): Promise<Marks> {
  const hasRows = async (table: Table | undefined): Promise<boolean> =>
    table !== undefined && (await allRows(session, `select 1 from ${table.sqlName} limit 1`)).length > 0;
  const found = await findTable(session, target);
  // Asked outside the transaction, where it leaves no lock that would deadlock two loads which add a column.
  const hadRows = await hasRows(found);
  const name = ownTableName(session, NAME, found ?? target);
  const rows = await markRows(session, name, owner);
  return {
    async read() {
      await rows.lock();
      const table = found ?? (await findTable(session, target));
      // Every partition's rows have gone with the table.
      if (!table) await session.run(endingIn(`delete from ${name} where target = `, owner.about.target));
      const isEmpty = !hadRows && !(await hasRows(table));
      return { state: await rows.read(), isEmpty };
    },
    async save(record, commitLoad) {
      await rows.write(record);
      await commitLoad();
    },
  };
}

/** For a target that is not in the database. The mark moves just after the load, so a crash between repeats rows. */
export async function separateMarks(
  session: Session,
  connection: Connection,
  owner: MarkOwner,
  timeZone: string,
): Promise<Marks> {
  const rows = await markRows(session, NAME, owner);
  const begin = (): Promise<void> => session.begin({ timeZone, transaction: true, seesLatest: true });
  return {
    async read() {
      // An embedded database's one session may also be the source's, and no other run can have it meanwhile.
      if (!session.isEmbedded) await begin().then(rows.lock);
      return { state: await rows.read(), isEmpty: undefined };
    },
    async save(record, commitLoad) {
      await commitLoad();
      if (session.isEmbedded) await begin();
      await rows.write(record);
      await commit(session, connection);
    },
  };
}

interface MarkRows {
  lock(): Promise<void>;
  read(): Promise<MarkRecord["state"] | undefined>;
  write(record: MarkRecord): Promise<void>;
}

async function markRows(session: Session, name: string, { id, about }: MarkOwner): Promise<MarkRows> {
  const longText = session.dialect.columnType({ name: "state", kind: "text" }, false);
  await createOwnTable(session, name, {
    columns: `id char(32) primary key, task text not null, node text not null, partition_key text, target text, mark text, about text not null, state ${longText} not null`,
    purpose: "A cursor's mark is kept",
    privileges: "SELECT, INSERT, UPDATE and DELETE",
  });
  let exists = false;
  return {
    lock: () => session.lock(`tidegate cursor ${id}`),
    async read() {
      const [[state] = []] = await allRows(session, endingIn(`select state from ${name} where id = `, id));
      exists = state !== undefined;
      return exists ? JSON.parse(String(state)) : undefined;
    },
    async write({ mark, state }) {
      const json = JSON.stringify(state);
      // An update, so that a mark which an operator has deleted meanwhile stays deleted.
      if (exists) {
        await session.run({
          parts: [`update ${name} set mark = `, ", state = ", " where id = ", ""],
          values: [mark, json, id],
        });
        return;
      }
      const { task, node, partition = null, target = null } = about;
      const values = [id, task, node, partition, target, mark, JSON.stringify(about), json];
      await session.run({ parts: [`insert into ${name} values (`, ...values.slice(1).map(() => ", "), ")"], values });
    },
  };
}

function endingIn(text: string, value: unknown): Statement {
  return { parts: [text, ""], values: [value] };
}
