import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../../definitions/load/scratch-folder.fixture.ts";
import { sqlite } from "../../examples/extension/src/index.ts";
import { allRows, codeSchema, defineNodeKind } from "../../extend.ts";
import { connection, connectionSchema, task, withTransaction } from "../../index.ts";
import { runTask } from "../../testing.ts";

const inDatabase = defineNodeKind({
  name: "inDatabase",
  options: z.object({ connection: connectionSchema, use: codeSchema() }),
  load: async () => ({ run: (call) => withTransaction(call.settings.connection, call, call.settings.use) }),
});

test("a package's kind of node commits its work on a connection, unless it fails or is stopped", async () => {
  vi.stubEnv("SHOP_URL", `sqlite:${scratchFolder()}/shop.db`);
  onTestFinished(() => vi.unstubAllEnvs());
  const shop = connection("shop", { kind: sqlite, urlFrom: "SHOP_URL" });
  const run = (use, signal?) =>
    runTask(task("t", { nodes: (node) => void node.use(inDatabase)("n", { connection: shop, use }) }), {
      period: "2027-03-01",
      signal,
    });

  await run((session) => session.run("create table orders as select 1 as id"));
  const failed = await run(async (session) => {
    await session.run("insert into orders values (2)");
    throw new Error("no such order");
  });
  const stop = new AbortController();
  const stopped = await run(async (session) => {
    await session.run("insert into orders values (3)");
    stop.abort();
  }, stop.signal);

  expect([failed.status, stopped.status]).toEqual(["failed", "terminated"]);
  expect((await run((session) => allRows(session, "select id from orders"))).outputs).toEqual({ n: [[1]] });
});
