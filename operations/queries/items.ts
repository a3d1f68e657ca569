import type { ItemStatus } from "../../rules/nodes/items.ts";
import { findItems, type ItemKey } from "../../store/item-states.ts";
import type { Scope } from "../access/scope.ts";
import { mapPage, pageFrom, readCursor } from "./paging.ts";
import { storedRun } from "./runs.ts";
import type { Page, Paging } from "./shapes/common.ts";
import type { ItemView } from "./shapes/runs.ts";
import { iso } from "./views.ts";

export async function runItems(
  scope: Scope,
  runId: string,
  { limit, cursor, node, status }: Paging & { node?: string | undefined; status?: ItemStatus[] | undefined },
): Promise<Page<ItemView>> {
  const after = readCursor<ItemKey>(cursor, ["", 0, ""]);
  await storedRun(scope, runId);
  const rows = await findItems(scope.services.store.sql, { runId, node, status, after }, limit + 1);
  return mapPage(
    pageFrom(rows, limit, (row) => [row.node, row.index, row.id]),
    (row) => ({
      ...{ node: row.node, id: row.id, index: row.index, item: row.label, status: row.status },
      attempts: Object.values(row.attempts)
        .sort((a, b) => a.startedAt - b.startedAt)
        .map(({ startedAt, endedAt, error }) => ({ startedAt: iso(startedAt), endedAt: iso(endedAt), error })),
    }),
  );
}
