// How each item of a loop stands, for the run's page.
import type { Sql } from "postgres";
import type { ItemReport, ItemStatus } from "../rules/nodes/items.ts";
import { prepared, Shape } from "./columns.ts";
import type { NodeKey } from "./node-data.ts";
import { Select } from "./queries/select.ts";

export type StoredItem = Required<ItemReport> & { node: string };
export type ItemKey = [node: string, index: number, id: string];

const STATES = new Shape<NodeKey & ItemReport>("item_states", {
  runId: "text",
  node: "text",
  id: "text",
  index: "int",
  label: "text",
  status: "text",
  attempts: "json",
});

/** Stores nothing if `holder`, the node or one of its shares, has been handed to another worker since its lease. */
export async function saveItemStates(
  sql: Sql,
  key: NodeKey,
  holder: { node: string; lease: number },
  reports: ItemReport[],
): Promise<void> {
  await prepared(
    sql,
    `${STATES.insertion()} where exists (select from tidegate.nodes where run_id = $2 and name = $3 and lease = $4)
     on conflict (run_id, node, id) do update set index = excluded.index, status = excluded.status,
       label = coalesce(excluded.label, item_states.label), attempts = item_states.attempts || excluded.attempts`,
    STATES.encode(reports.map((report) => ({ ...key, ...report }))),
    key.runId,
    holder.node,
    holder.lease,
  );
}

// Nothing reports on the items that a node has left when it ends. Its last reports may also have been lost.
const ITEMS = `select * from (
  select item.run_id, node, id, index, coalesce(label, '') as label, item.attempts,
    case when nodes.ended_at is null then item.status
      when item.status = 'running' then 'terminated' when item.status = 'waiting' then 'skipped' else item.status
    end as status
  from tidegate.item_states item join tidegate.nodes on (nodes.run_id, nodes.name) = (item.run_id, item.node)
) items`;

export function findItems(
  sql: Sql,
  where: { runId: string; node?: string | undefined; status?: ItemStatus[] | undefined; after?: ItemKey | undefined },
  limit: number,
): Promise<StoredItem[]> {
  const select = new Select<StoredItem>(ITEMS)
    .where("run_id = ?", where.runId)
    .where("node = ?", where.node)
    .where("status = any(?::text[])", where.status);
  if (where.after) select.where("(node, index, id) > (?, ?::bigint, ?)", ...where.after);
  return select.rows(sql, "order by node, index, id", limit);
}
