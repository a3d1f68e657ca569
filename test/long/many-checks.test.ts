// Too slow for `npm test`: it takes hundreds of checks to fill a workflow's history.
import { expect, test } from "vitest";
import { task } from "../../index.ts";
import { decide } from "../../rules/nodes/answer.ts";
import { startEngine } from "../support/engine.ts";

test("a job's checks go on in a new history, and so does an approval beside it", async () => {
  let [submits, isDone] = [0, false];
  const engine = await startEngine([
    task("spark", {
      nodes(node) {
        node.job("job", { every: "1ms", submit: () => ++submits, check: ({ job }) => (isDone ? job : undefined) });
        node.approval("sign");
      },
    }),
  ]);
  const id = await engine.run("spark", "2027-03-01");
  await expect.poll(() => submits).toBe(1);
  const workflow = engine.workflow((await engine.runs())[0].workflow_id);
  const hasContinued = async () => {
    const { firstRunId, execution } = (await workflow.describe()).raw.workflowExecutionInfo;
    return firstRunId !== execution.runId;
  };
  await expect.poll(hasContinued, { timeout: 1_200_000, interval: 1000 }).toBe(true);

  isDone = true;
  await engine.act("spark", (ledger) =>
    decide(ledger, ledger.run(id), { kind: "token", name: "a", owner: "a", groups: [] }, { approved: true }),
  );
  await engine.reaches("spark", ["succeeded"]);
  expect([submits, (await engine.nodes(id)).job.attempts.length]).toEqual([1, 1]);
}, 1_500_000);
