// Too slow for `npm test`: over 7,000 activities.
import { expect, test } from "vitest";
import { task } from "../../index.ts";
import { gate, startEngine } from "../support/engine.ts";

const PARTS = 4998;
const patiently = { timeout: 1_200_000, interval: 2000 };

test("5,000 ordinary nodes each run once an attempt, though a slow one keeps their workflow from continuing as new", async () => {
  const [slow, calls] = [gate(), []];
  const huge = task("huge", {
    nodes(node) {
      const first = node("a-slow", { run: slow.pass });
      const parts = Array.from({ length: PARTS }, (_, index) => [
        `p${index}`,
        node(`p${index}`, {
          retry: { attempts: 2, delay: "1s" },
          run({ attempt }) {
            calls.push(`${index} ${attempt}`);
            if (index % 2 === 0 && attempt === 1) throw new Error("not yet");
            return index;
          },
        }),
      ]);
      node("sum", {
        after: { ...Object.fromEntries(parts), first },
        run: ({ input }) => Object.values(input).reduce((total, part) => total + (part ?? 0), 0),
      });
    },
  });
  const engine = await startEngine([huge]);
  const id = await engine.run("huge", "2027-03-01");
  await slow.reached();
  const workflow = engine.workflow((await engine.runs("huge"))[0].workflow_id);
  const isHeldBySlowNode = async () => {
    const { historyLength, raw } = await workflow.describe();
    return historyLength > 20_000 && raw.pendingActivities.length === 1;
  };
  await expect.poll(isHeldBySlowNode, patiently).toBe(true);
  expect(calls.length).toBeLessThan(PARTS * 1.5);

  slow.open();
  await expect.poll(() => engine.statuses("huge"), patiently).toEqual(["succeeded"]);
  expect((await engine.nodes(id)).sum.output).toBe(((PARTS - 1) * PARTS) / 2);
  expect([calls.length, new Set(calls).size, slow.entered]).toEqual([PARTS * 1.5, PARTS * 1.5, 1]);
  const { raw } = await workflow.describe();
  expect(raw.workflowExecutionInfo.firstRunId).not.toBe(raw.workflowExecutionInfo.execution.runId);
}, 2_400_000);
