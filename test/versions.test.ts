import { expect, onTestFinished, test } from "vitest";
import { loadProject } from "../definitions/load/load.ts";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { transact } from "../operations/runtime/transact.ts";
import { codeOf } from "../rules/deploy/redeploy.ts";
import { beginAttempt } from "../rules/nodes/attempt.ts";
import { openNodes } from "../rules/nodes/step.ts";
import { openApi } from "./support/api.ts";

const declaring = (name, code) => `import { task } from "tidegate"; import * as lib from "../../lib/rates.ts";
  export const t = task("${name}", { run: () => ${code} });`;

async function manifestWith(operator) {
  const folder = scratchFolder({
    "lib/rates.ts": `const RATE = 2;\nexport const convert = (x) => x ${operator} RATE;\nexport const other = () => 1;`,
    "definitions/sales/a.ts": declaring("sales", "lib.convert(1)"),
    "definitions/hr/a.ts": declaring("staff", "lib.other()"),
  });
  return (await loadProject(folder)).manifest;
}

async function opened() {
  const api = await openApi();
  onTestFinished(api.close);
  /** What a worker that has this manifest's code is told when it is handed the run's node. */
  const offer = (id, { tasks }) =>
    transact(api.services, null, (ledger) => {
      const run = ledger.run(id);
      const spec = tasks.find(({ name }) => name === "sales");
      openNodes(ledger, run);
      return beginAttempt(ledger, run, spec, "run", { digest: codeOf(spec), hasNode: true }).kind;
    });
  const start = async (period) => {
    await api.act("run", { tasks: ["sales"], period });
    return (await api.get("/v1/runs?status=running")).items.find((run) => run.period === period).id;
  };
  return { api, offer, start, deploy: (manifest) => api.post("/v1/deploys", { manifest }) };
}

test("a helper's change makes a version of the task that reaches it, which old workers leave alone", async () => {
  const { api, offer, start, deploy } = await opened();
  const [old, next] = await Promise.all([manifestWith("*"), manifestWith("/")]);
  await deploy(old);
  expect((await deploy(old)).changed).toBe(false);

  const hr = await api.token({ name: "hr", role: "deployer", folders: ["hr"] });
  expect((await hr.send("POST", "/v1/deploys", { manifest: next })).status).toBe(403);
  // Nor may it change what is shown of another's code, under the hashes that are deployed.
  expect((await hr.send("POST", "/v1/deploys", { manifest: { ...old, code: next.code } })).status).toBe(403);
  expect((await hr.post("/v1/deploys", { manifest: old })).changed).toBe(false);

  expect((await deploy(next)).tasks).toEqual({ total: 2, added: 0, changed: 1, removed: 0 });
  expect((await api.get("/v1/tasks/staff/versions")).items).toHaveLength(1);
  expect((await api.get("/v1/tasks/sales/diff")).parts).toMatchObject([
    { name: "code lib/rates.ts: convert", patch: expect.stringMatching(/-const.*x \* RATE.*\+const.*x \/ RATE/s) },
  ]);
  const id = await start("2026-03-01");
  expect([await offer(id, old), await offer(id, next)]).toEqual(["leave", "go"]);
});

test("a worker whose code was never deployed runs no node, of a new run or of one from before a deploy", async () => {
  const { offer, start, deploy } = await opened();
  const [old, edited, next] = await Promise.all(["*", "+", "/"].map(manifestWith));
  await deploy(old);
  const id = await start("2026-03-01");
  expect(await offer(id, edited)).toBe("leave");
  await deploy(next);
  expect([await offer(id, edited), await offer(id, old)]).toEqual(["leave", "go"]);
});

test("runs of a manifest that lists no code go on, before and after one that does is deployed", async () => {
  const { api, offer, start, deploy } = await opened();
  const loaded = await manifestWith("*");
  await deploy({ ...loaded, code: undefined, tasks: loaded.tasks.map(({ code: _code, ...task }) => task) });
  const id = await start("2026-03-01");
  expect(await offer(id, loaded)).toBe("go");
  expect((await deploy(loaded)).tasks.changed).toBe(2);
  expect(await offer(id, loaded)).toBe("go");
  expect((await api.get("/v1/tasks/sales/versions")).items).toHaveLength(2);
});
