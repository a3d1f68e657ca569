import { OUTPUT_BYTES, Refusal, type Session, type Statement, tooLarge } from "../../../extend.ts";
import { checkDriverRow, checkNames, Item, rowOf } from "../sync/items.ts";

const MAX_OUTPUT_ROWS = 100_000;

/** A statement's rows, if they are few enough to hold in memory. */
export async function itemsOf(session: Session, statement: Statement): Promise<Item[]> {
  const items: Item[] = [];
  let names: string[] | undefined;
  let size = 0;
  await session.run(statement, (values, columns) => {
    names ??= checkNames(columns.map(({ name }) => name));
    checkDriverRow(names, values);
    for (const value of values) size += String(value).length;
    if (size > OUTPUT_BYTES) throw tooLarge("The query's result");
    if (items.length === MAX_OUTPUT_ROWS) {
      throw new Refusal("too-large", `The query gives more than ${MAX_OUTPUT_ROWS} rows.`, {
        fix: "Add a LIMIT, or move the rows with a sync node.",
      });
    }
    items.push(new Item(items.length + 1, rowOf(names, values)));
  });
  return items;
}
