import type { ReactNode } from "react";
import { useApi } from "../client/queries.ts";
import { Panel } from "../design/page.tsx";
import { Status } from "../design/status.tsx";
import { figure } from "../design/words.ts";
import { usePartition } from "../state/address.ts";
import { PeriodBars } from "./period-bars.tsx";

export function CheckHistory({ task }: { task: string }): ReactNode {
  const partition = usePartition();
  const { data } = useApi("GET /v1/tasks/{name}/checks", { params: { name: task }, query: { partition } });
  return data?.checks.map(({ node, results }) => (
    <Panel key={node} title={`Check ${node}`} badge={<Status of={results[0]?.status ?? null} />}>
      <PeriodBars
        bars={results.toReversed().map((result) => ({ ...result, words: `${result.status}. ${result.summary}` }))}
        inWords={figure}
        caption={`${results.filter(({ status }) => status === "passed").length} of ${results.length} passed`}
      />
    </Panel>
  ));
}
