// Workflows that are in flight during an upgrade must replay on the new code. Each release adds a folder of histories:
// RECORD_HISTORIES=VERSION npx vitest run test/replay.test.ts
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { historyToJSON } from "@temporalio/common/proto-utils";
import { Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { event, schedule, task } from "../index.ts";
import { startBackfill } from "../rules/actions/backfill.ts";
import { stopRun } from "../rules/runs/end.ts";
import { backfillWorkflowId, groupWorkflowId, scheduleId } from "../temporal/ids.ts";
import { workflowBundle } from "../temporal/workflow-bundle.ts";
import * as workflows from "../workflows/index.ts";
import { gate, operator, startEngine } from "./support/engine.ts";

const FOLDER = join(import.meta.dirname, "histories");
const DAY = "2027-03-01";

async function replay(histories: { workflowId: string; history: object }[]) {
  const failures = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: await workflowBundle() },
    histories,
  )) {
    if (error) failures.push(`${workflowId}: ${error.message}`);
  }
  return failures;
}

test("histories of every workflow type replay on the code that made them", async () => {
  const [go, blocked, run] = [event("go", { cycle: "day" }), gate(), () => 1];
  const child = task("child", { on: schedule("yearly", { every: "year", months: [1], on: 1 }), run });
  const graph = task("graph", {
    after: [go],
    nodes(node) {
      const quick = node("quick", { quick: true, run });
      const call = node.invoke("call", { after: { quick }, task: child });
      const fails = node("fails", {
        after: { quick },
        retry: { attempts: 2, delay: "1s" },
        run: () => Promise.reject(new Error("no")),
      });
      const nap = node.sleep("nap", { after: { quick }, for: "1s" });
      const job = node.job("job", { after: { quick }, every: "1s", submit: run, check: run });
      node("last", { after: { call, nap, job, fails: fails.always }, run });
      node("tidy", { finally: true, run });
    },
  });
  const engine = await startEngine([graph, task("stopped", { run: blocked.pass }), task("filled", { run })]);
  const { project, services } = engine;
  const ticks = services.temporal.client.schedule.getHandle(scheduleId(project, "yearly"));
  await Promise.all([engine.send("go", DAY), ticks.trigger()]);
  const stopped = await engine.run("stopped", DAY);
  const backfill = await engine.act("filled", (ledger, filled) =>
    startBackfill(ledger, operator, filled, { from: "2027-01-01", through: "2027-01-02", force: true }),
  );
  await blocked.reached();
  await engine.act("stopped", (ledger) => stopRun(ledger, ledger.run(stopped), "terminated", "Enough."));
  await engine.reaches("graph", ["failed"]);
  await expect.poll(async () => (await ticks.describe()).info.recentActions).toHaveLength(1);

  const runOf = async (name: string) => (await engine.runs(name))[0].workflow_id;
  const closing = {
    tick: (await ticks.describe()).info.recentActions[0].action.workflow.workflowId,
    backfill: backfillWorkflowId(project, backfill.id),
    "run-succeeded": await runOf("child"),
    "run-failed": await runOf("graph"),
    "run-terminated": await runOf("stopped"),
  };
  await Promise.allSettled(Object.values(closing).map((id) => engine.workflow(id).result()));
  const histories = await Promise.all(
    Object.entries({ ...closing, group: groupWorkflowId(project, "graph") }).map(async ([workflowId, id]) => ({
      workflowId,
      history: await engine.workflow(id).fetchHistory(),
    })),
  );
  expect(await replay(histories)).toEqual([]);

  const release = process.env.RECORD_HISTORIES;
  for (const { workflowId, history } of release ? histories : []) {
    // Stack traces and workers' names tell of the machine, and play no part in a replay.
    const bare = JSON.stringify(JSON.parse(historyToJSON(history)), (key, value) =>
      /^(stackTrace|identity|taskQueue)$/.test(key) && !value.name?.startsWith(project) ? undefined : value,
    );
    await mkdir(join(FOLDER, release), { recursive: true });
    await writeFile(join(FOLDER, release, `${workflowId}.json`), `${bare}\n`);
  }
});

test("recorded histories of every workflow type replay, and one that was altered does not", async () => {
  const files = (await readdir(FOLDER, { recursive: true })).filter((file) => file.endsWith(".json"));
  const recorded = await Promise.all(
    files.map(async (file) => ({ workflowId: file, history: JSON.parse(await readFile(join(FOLDER, file), "utf8")) })),
  );
  const typeOf = ({ history }) => history.events[0].workflowExecutionStartedEventAttributes.workflowType;
  expect(new Set(recorded.map((each) => typeOf(each).name))).toEqual(new Set(Object.keys(workflows)));
  expect(await replay(recorded)).toEqual([]);

  const altered = recorded.find(({ workflowId }) => workflowId.endsWith("run-succeeded.json"));
  typeOf(altered).name = "tick";
  expect(await replay([altered])).toHaveLength(1);
});
