import { expect, test } from "vitest";
import { loadProject } from "../definitions/load/load.ts";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { defineDatabase } from "./database.ts";

const PEERS = `{ packages: ["zod", "an-absent-peer"], from: ${JSON.stringify(import.meta.url)} }`;
const MISSING = "needs an-absent-peer, which is not installed. Run `npm install an-absent-peer`.";

test("check names the package that a storage or a database lacks", async () => {
  const project = scratchFolder({
    "definitions/t.ts": `import { connection, task } from "tidegate";
      import { defineDatabase, defineStorage } from "tidegate/extend";
      import { z } from "zod";
      const storage = defineStorage({ name: "vault", options: z.strictObject({}), peers: ${PEERS}, load() {} })();
      const kind = defineDatabase({ name: "cube", urlPrefixes: ["cube:"], peers: ${PEERS}, load() {} });
      export const t = task("t", { nodes(node) {
        node.sync("copy", { from: { csv: () => "a.csv", storage }, to: { csv: "b.csv", mode: "replace" } });
        node.sql("sum", { connection: connection("c", { kind, urlFrom: "UNSET" }), sql: "select 1" });
      } });`,
  });
  const { message } = await loadProject(project).catch((error) => error);
  expect(message).toContain(`in from, storage "vault" ${MISSING}`);
  expect(message).toContain(`database "cube" ${MISSING}`);
});

test("a driver that fails to load names a missing package, and otherwise keeps its error", async () => {
  const load = () => Promise.reject(new Error("its own error"));
  const cube = (...packages) => defineDatabase({ name: "cube", peers: { packages, from: import.meta.url }, load });
  await expect(cube("an-absent-peer").load()).rejects.toThrow(MISSING);
  await expect(cube("zod", "execa").load()).rejects.toThrow("its own error");
});
