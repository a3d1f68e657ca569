import { type ReactNode, useState } from "react";
import type { ItemOf } from "../../api/contract.ts";
import { ITEM_STATUSES } from "../../rules/nodes/items.ts";
import type { RunDetail } from "../client/types.ts";
import { SelectFilter } from "../design/filters.tsx";
import { Paged } from "../design/loaded.tsx";
import { Panel } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { Table } from "../design/table.tsx";
import { useAddress } from "../state/address.ts";
import { Logs } from "./logs.tsx";

export function Items({ run }: { run: RunDetail }): ReactNode {
  const { get } = useAddress();
  const status = ITEM_STATUSES.filter((each) => each === get("status"));
  const [chosen, choose] = useState<ItemOf<"GET /v1/runs/{id}/items">>();
  return (
    <>
      {chosen && <Logs key={`${chosen.node} ${chosen.id}`} run={run} item={chosen} />}
      <Panel
        title="Items"
        tools={<SelectFilter name="status" label="Status" any="Any status" choices={[...ITEM_STATUSES]} />}
      >
        <Paged
          route="GET /v1/runs/{id}/items"
          input={{ params: { id: run.id }, query: { limit: 50, ...(status.length > 0 && { status }) } }}
          empty="No items."
        >
          {(items) => (
            <Table
              rows={items}
              keyOf={({ node, id }) => `${node} ${id}`}
              wide="Item"
              columns={{
                Node: ({ node }) => node,
                Index: ({ index }) => index,
                Status: (item) => <Status of={item.status} />,
                Attempts: ({ attempts }) => attempts.length,
                Item: ({ item, attempts }) => (
                  <>
                    <code>{item}</code>
                    {attempts.map(({ error }, index) => error && <p key={index}>{`Attempt ${index + 1}: ${error}`}</p>)}
                  </>
                ),
                Log: (item) => (
                  <button type="button" className="button" onClick={() => choose(item)}>
                    Show log
                  </button>
                ),
              }}
            />
          )}
        </Paged>
      </Panel>
    </>
  );
}
