import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dbt } from "tidegate/dbt";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { memoryServices } from "../../../activities/nodes/memory-services.ts";
import { loadProject } from "../../../definitions/load/load.ts";
import { task } from "../../../index.ts";
import { attemptDeclared, attemptNode, faultsOf } from "../../../test/support/node-attempt.ts";
import { NODES, standInProject } from "./stand-in.fixture.ts";

const { seed, orders, test: notNull, revenue } = NODES;
const ALL = Object.values(NODES);
const HOOK = "operation.shop.shop-on-run-end-0";
let root: string;
let project: string;

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "tidegate-dbt-test-"));
  project = join(root, "dbt");
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(root, { recursive: true });
});

const building = (settings) => (node) => node.use(dbt)("build", { project, executable: "bin/dbt", ...settings });
const attempt = (settings = {}, options = {}) => attemptNode(building(settings), options);
const itemsOf = ({ itemStates }) =>
  [...itemStates.values()].map(({ label, status, attempts }) => [label, status, Object.keys(attempts).length]);

/** Makes this many attempts at one node, and gives the last. */
async function attempts(count: number, settings = {}) {
  const services = memoryServices();
  for (let number = 1; number < count; number++) {
    expect((await attempt(settings, { services, attempt: number })).status).toBe("failed");
  }
  return attempt(settings, { services, attempt: count });
}

test("the example in the docs builds its period in one invocation", async () => {
  const example = /```ts\n(.*?)```/s.exec(readFileSync(new URL("../../../docs/dbt.md", import.meta.url), "utf8"))[1];
  const calls = standInProject(project, {});
  mkdirSync(join(root, "definitions"));
  writeFileSync(join(root, "definitions/marts.ts"), example);
  vi.stubEnv("PATH", `${join(project, "bin")}:${process.env.PATH}`);
  vi.stubEnv("WAREHOUSE_PASSWORD", "battery staple");

  const { output, services } = await attemptDeclared((await loadProject(root)).tasks.get("marts"));
  expect(output).toEqual({ built: [seed, orders, revenue], tests: 1, warned: [] });
  const period =
    '"period":"2027-03-01","period_start":"2027-03-01T00:00:00.000Z","period_end":"2027-03-02T00:00:00.000Z"';
  const args = ["build", "--vars", `{${period},"partition":{}}`, "--select", "tag:daily", "--target-path"];
  expect(calls()).toEqual([{ args: [...args, expect.any(String)], selected: ALL, password: "battery staple" }]);
  expect(existsSync(calls()[0].args.at(-1))).toBe(false);
  expect(services.check).toEqual({ status: "passed", value: 0, summary: "dbt's tests: 1 passed.", rows: [] });
  const [first] = services.itemStates.values();
  const [startedAt, endedAt] = ["2027-03-02T03:00:00Z", "2027-03-02T03:00:02.500Z"].map(Date.parse);
  expect([first.label, Object.values(first.attempts)]).toEqual([
    "seed countries",
    [{ startedAt, endedAt, error: null }],
  ]);
});

test("options become flags and variables", async () => {
  const calls = standInProject(project, {});
  const settings = { command: "run", select: "a  +b", exclude: ["c"], target: "prod", args: ["--threads", 8] };
  await attempt({ ...settings, vars: { note: `it's "$x"` } }, { partition: { shop: "eu" }, partitionKey: "shop=eu" });
  const [{ args }] = calls();
  expect(args.toSpliced(6, 1).slice(0, -2).join(" ")).toBe(
    "run --threads 8 --target prod --vars --select a +b --exclude c",
  );
  expect(JSON.parse(args[6])).toMatchObject({ note: `it's "$x"`, partition: { shop: "eu" } });
});

test("a failed test fails the node and its check", async () => {
  standInProject(project, { statuses: { [notNull]: "fail" } });
  const { error, services } = await attempt();
  expect(error.message).toBe(
    "Of dbt's 4 nodes, 1 failed and 1 did not run: test not_null_orders_id (fail: Got 3 results).",
  );
  expect(itemsOf(services).slice(2)).toEqual([
    ["test not_null_orders_id", "failed", 1],
    ["model revenue", "skipped", 0],
  ]);
  const rows = [{ test: "not_null_orders_id", status: "fail", failures: 3, message: "Got 3 results" }];
  expect(services.check).toMatchObject({ status: "failed", value: 1, rows });
});

test("a test that warns lets the node succeed, and unit tests and exposures are shown too", async () => {
  const nodes = ["unit_test.shop.orders.sums", orders, notNull, "exposure.shop.board"];
  standInProject(project, { nodes, statuses: { [notNull]: "warn", [nodes[3]]: "no-op" } });
  const { output, services } = await attempt();
  expect(output).toEqual({ built: [orders], tests: 2, warned: [notNull] });
  expect(services.check).toMatchObject({ status: "warned", summary: expect.stringContaining("1 passed, 1 warned") });
  expect(itemsOf(services)[0]).toEqual(["unit_test orders.sums", "succeeded", 1]);
});

test("a model's error shows no secret, and tests that did not run have not passed", async () => {
  standInProject(project, { statuses: { [orders]: "error" } });
  vi.stubEnv("WAREHOUSE_PASSWORD", "battery  staple");
  const { error, services, logged } = await attempt({ secrets: { DBT_ENV_SECRET_PASSWORD: "WAREHOUSE_PASSWORD" } });
  expect(error.message).toContain("model orders (error: Database Error denied to [redacted])");
  expect(JSON.stringify([logged, [...services.itemStates], [...services.items]])).not.toContain("staple");
  expect(services.check.status).toBe("unjudged");
});

describe("a retry", () => {
  const ordersFail = { statuses: { [orders]: "error" } };

  test("takes only what failed or was skipped, and its output covers every attempt", async () => {
    const calls = standInProject(project, ordersFail, { statuses: { [revenue]: "partial success" } }, {});
    const { output, services } = await attempts(3, { select: "tag:daily", exclude: "old" });
    expect(calls().map(({ selected }) => selected)).toEqual([ALL, [orders, notNull, revenue], [revenue]]);
    expect(calls()[2].args.slice(0, 3)).toEqual(calls()[0].args.slice(0, 3));
    expect(calls()[2].args.slice(3).join(" ")).toMatch(
      /^--select result:skipped --state \S+ --indirect-selection empty --t/,
    );
    expect(output).toEqual({ built: [seed, orders, revenue], tests: 1, warned: [] });
    expect(itemsOf(services).map(([, status, count]) => `${status} ${count}`)).toEqual(
      [1, 2, 1, 2].map((n) => `succeeded ${n}`),
    );
    expect(services.check.status).toBe("passed");
  });

  test("keeps what is left through an attempt that crashes", async () => {
    const calls = standInProject(project, ordersFail, { nodes: [orders], exit: 2 }, {});
    expect((await attempts(3)).status).toBe("succeeded");
    expect(calls()[2].selected).toEqual([orders, notNull, revenue]);
  });

  test.each([
    ["dbt crashed, and so its results may be partial", { ...ordersFail, nodes: [seed, orders], exit: 2 }, {}],
    ["a hook failed", { nodes: [...ALL, HOOK], statuses: { [HOOK]: "error" } }, {}],
    ["the environment differs", ordersFail, { env: ({ attempt }) => ({ SCHEMA: `s${attempt}` }) }],
    ["the variables differ", ordersFail, { vars: ({ attempt }) => ({ attempt }) }],
  ])("takes everything if %s", async (_when, first, settings) => {
    const calls = standInProject(project, first, {});
    expect((await attempts(2, settings)).status).toBe("succeeded");
    expect(calls()[1].selected).toEqual(ALL);
  });

  test.each([
    [`${seed} has changed since it ran`, { checksums: { [seed]: "b2" } }, ALL],
    [`dbt no longer runs ${revenue}`, { nodes: [seed, orders, notNull] }, [seed, orders, notNull]],
  ])("goes on to take everything if %s", async (why, second, selected) => {
    const calls = standInProject(project, ordersFail, second);
    const { status, logged } = await attempts(2);
    expect([status, calls()[2].selected]).toEqual(["succeeded", selected]);
    expect(logged).toContain(why);
  });
});

test.each([
  [{ nodes: [] }, "built nothing and ran no test"],
  [{ nodes: [HOOK, orders], statuses: { [orders]: "no-op" } }, "built nothing and ran no test"],
  [{ results: null }, "wrote no run_results.json"],
  [{ statuses: { [revenue]: "skipped" } }, "0 failed and 1 did not run"],
  [{ statuses: { [revenue]: "error" }, exit: 0 }, "1 failed"],
  [{ statuses: { [revenue]: "postponed" } }, '"postponed" is not a known status'],
  [{ prints: "03:00:00  The selection criterion 'ordrs' does not match any enabled nodes" }, 'matches "ordrs"'],
  [{ metadata: { results: { env: { TIDEGATE_INVOCATION: "earlier" } } } }, "not from this invocation"],
  [{ metadata: { manifest: { invocation_id: "earlier" } } }, "no manifest.json for this invocation"],
  [{ metadata: { results: { dbt_schema_version: "v7" } } }, 'has the schema "v7"'],
  [{ results: '{"metadata": {' }, "cut off"],
  [{ exit: 1 }, "exited with code 1"],
  [
    { results: null, exit: 2, prints: "03:00:00  Compilation Error\n  no model x" },
    "code 2: Compilation Error no model x",
  ],
])("it is not green after %j", async (step, words) => {
  standInProject(project, step);
  expect((await attempt({ select: "revenue ordrs" })).error.message).toContain(words);
});

test.each([
  [{ select: () => " " }, "select is empty"],
  [{ select: "a --full-refresh" }, "would take for a flag"],
  [{ args: ["--target-path=target"] }, "the node decides itself"],
  [{ vars: { period: "today" } }, 'vars has "period"'],
  [{ executable: "bin/none" }, "could not be started"],
])("dbt is not started with bad options (%#)", async (settings, words) => {
  const calls = standInProject(project, {});
  expect((await attempt(settings)).error.message).toContain(words);
  expect(calls()).toEqual([]);
});

test("check refuses a folder that is no dbt project, and a selector beside select", () => {
  const faults = faultsOf(task("t", { nodes: building({ selector: "nightly", select: "a" }) }));
  expect(faults).toContain("dbt_project.yml");
  expect(faults).toContain("Give one or the other");
});

test("a node that is stopped ends dbt", async () => {
  standInProject(project, { hangs: true });
  const stop = new AbortController();
  expect(
    (await attempt({}, { services: memoryServices({ signal: stop.signal, log: () => stop.abort() }) })).status,
  ).toBe("stopped");
});
