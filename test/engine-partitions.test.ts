// Partitions on real servers: a list, a fan-out and a gather, with what each kind of node is given.
import { expect, test } from "vitest";
import { connection, dimension, event, task } from "../index.ts";
import { updateMembers } from "../operations/deploy/members.ts";
import { startEngine } from "./support/engine.ts";
import { createDatabase } from "./support/servers.ts";

const period = "2026-03-01";
const AWKWARD = `o'brien; $(id) "x"/y`;

test("a list's members each get a run, whose nodes know their member, and a gather reads them all", async () => {
  process.env.PARTITIONS_URL = await createDatabase();
  const warehouse = connection("warehouse", { kind: "postgres", urlFrom: "PARTITIONS_URL" });
  let listed = ["a", AWKWARD];
  const tenant = dimension("tenant", { list: () => listed });
  const ready = event("ready", { cycle: "day" });
  const loaded = event("loaded", { cycle: "day", per: tenant });
  const load = task("load", {
    after: ready,
    per: tenant,
    concurrency: 1,
    nodes(node) {
      const sql = node.sql("sql", { connection: warehouse, sql: "select :tenant::text as tenant", rows: true });
      const shell = node.shell("shell", { script: 'echo "$TIDEGATE_PARTITION" > "$TIDEGATE_OUTPUT"' });
      node("send", {
        after: { sql, shell },
        run: ({ send, partition }) => send(loaded, { payload: partition.tenant }),
      });
    },
  });
  const total = task("total", {
    after: [load, loaded],
    async run({ upstream, occurrences }) {
      const loads = (await upstream(load)).map(({ partition, outputs }) => [partition, outputs.sql, outputs.shell]);
      return { loads, sent: occurrences(loaded).map(({ partition, payload }) => [partition, payload]) };
    },
  });
  const engine = await startEngine([total], { schedules: false });
  await engine.reaches("tenant.list", ["succeeded"]);

  await engine.send("ready", period);
  await engine.reaches("total", ["succeeded"]);
  const [{ id }] = await engine.runs("total");
  expect((await engine.nodes(id)).run.output).toEqual({
    loads: listed.map((tenant) => [{ tenant }, [{ tenant }], { tenant }]),
    sent: listed.map((tenant) => [{ tenant }, tenant]),
  });
  const [first, second] = (await engine.runs("load")).sort((a, b) => a.started_at - b.started_at);
  expect(second.started_at.getTime()).toBeGreaterThanOrEqual(first.ended_at.getTime());
  const { typedSearchAttributes } = await engine.workflow((await engine.runs("load"))[0].workflow_id).describe();
  expect(typedSearchAttributes.get({ name: "TidegatePartition", type: "KEYWORD" })).toBe("tenant=a");

  listed = [];
  await engine.run("tenant.list", "2026-03-01T05");
  await expect.poll(async () => (await engine.runs("tenant.list"))[0].reason).toContain("came back empty");

  const changes = [{ value: "late", from: period }];
  await updateMembers(engine.services, { project: engine.project, actor: "test", dimension: "tenant", changes });
  await engine.reaches("load", ["succeeded", "succeeded", "succeeded"]);
  expect(await engine.runs("total")).toMatchObject([{ status: "succeeded", stale: true }]);
});
