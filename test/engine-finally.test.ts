// Clean-up on real servers, after each way in which a run is stopped.
import { expect, test } from "vitest";
import { task } from "../index.ts";
import { stopRun } from "../rules/runs/end.ts";
import { timeOut } from "../rules/triggers/limits.ts";
import { gate, startEngine } from "./support/engine.ts";

const DAY = "2027-03-01";

test("a node learns why it must stop, and the finally node then runs once and is told how the run ended", async () => {
  const seen = { timeout: [], tidegate: [], cancel: [], terminate: [] };
  const working = gate();
  const tasks = Object.entries(seen).map(([name, steps]) =>
    task(name, {
      timeout: "1h",
      nodes(node) {
        const up = node("up", { run: () => "cluster-7" });
        node("work", {
          after: { up },
          retry: { attempts: 2, delay: "1h" },
          run(context) {
            // A node that is running when Temporal terminates its workflow would hold the clean-up back for 15 s.
            if (name === "terminate") throw new Error("Not yet.");
            context.signal.addEventListener("abort", () => steps.push(context.signal.reason.kind));
            return working.pass(context);
          },
        });
        node("down", {
          after: { up },
          finally: true,
          run: ({ input, outcome }) => void steps.push(input.up, outcome.status, outcome.timedOut),
        });
      },
    }),
  );
  const engine = await startEngine(tasks);
  for (const name of Object.keys(seen)) await engine.run(name, DAY);
  await working.reached(3);
  await expect.poll(async () => (await engine.why("terminate", DAY)).reason.code).toBe("retrying");
  for (const how of ["terminate", "cancel"]) await engine.workflow((await engine.runs(how))[0].workflow_id)[how]();
  const running = (ledger, { id }) => ledger.runs.by.stage.find(id, "running");
  await engine.act("timeout", (ledger, own) => timeOut(ledger, running(ledger, own)));
  await engine.act("tidegate", (ledger, own) => stopRun(ledger, running(ledger, own), "terminated", "Enough."));

  await engine.reaches("timeout", ["failed"]);
  for (const name of ["tidegate", "cancel", "terminate"]) await engine.reaches(name, ["terminated"]);
  const terminated = ["termination", "cluster-7", "terminated", false];
  expect(seen).toEqual({
    timeout: ["timeout", "cluster-7", "failed", true],
    tidegate: terminated,
    cancel: terminated,
    terminate: terminated.slice(1),
  });
});
