import { expect, test } from "vitest";
import { task } from "../index.ts";
import { decide } from "../rules/nodes/answer.ts";
import { stopRun } from "../rules/runs/end.ts";
import { startEngine } from "./support/engine.ts";

const period = "2027-03-01";

test("waits hold no slot, and a terminated job is cancelled", async () => {
  const calls = [];
  let checks = 0;
  const engine = await startEngine(
    [
      task("spark", {
        nodes(node) {
          node.job("job", {
            every: "500ms",
            submit: () => `j${calls.push("submit")}`,
            check: () => void checks++,
            cancel: ({ job }) => calls.push(`cancel ${job}`),
          });
          node.approval("sign");
          node.sleep("nap", { for: "7d" });
          node("down", { finally: true, run: () => calls.push("finally") });
        },
      }),
    ],
    { worker: false },
  );
  await engine.startWorker({ concurrency: 1 });
  const id = await engine.run("spark", period);
  await expect.poll(async () => (await engine.why("spark", period)).reason.summary).toMatch(/2 more nodes wait too/);
  await expect.poll(() => checks).toBeGreaterThan(1);

  const workflow = engine.workflow((await engine.runs())[0].workflow_id);
  const { currentDetails } = await workflow.query("__temporal_workflow_metadata");
  expect(currentDetails).toContain("`sign waits for an approval`, since 20");
  const ann = { kind: "token", name: "ann", owner: "ann", groups: [] };
  await engine.act("spark", (ledger) => decide(ledger, ledger.run(id), ann, { approved: true }));
  await expect.poll(async () => (await engine.nodes(id)).sign.output).toMatchObject({ by: "ann" });

  await engine.act("spark", (ledger) => stopRun(ledger, ledger.run(id), "terminated", "Enough."));
  await engine.reaches("spark", ["terminated"]);
  expect(calls).toEqual(["submit", "cancel j1", "finally"]);
});
