// A stand-in for the `dbt` command, for tests. It runs no SQL: `plan.json` in the project says how each node ends.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** A chain in which each node needs those before it, as `dbt build` has a model wait for the tests of its parents. */
export const NODES = {
  seed: "seed.shop.countries",
  orders: "model.shop.orders",
  test: "test.shop.not_null_orders_id.5fb22c2710",
  revenue: "model.shop.revenue",
};

/** What one invocation does. The last step of a plan also serves for later invocations. */
export interface Step {
  nodes?: string[];
  statuses?: Record<string, string>;
  checksums?: Record<string, string>;
  /** Laid over each artifact's metadata. */
  metadata?: { results?: object; manifest?: object };
  /** The text to write in place of the results, or `null` for no file. */
  results?: string | null;
  prints?: string;
  exit?: number;
  hangs?: boolean;
}

const PROGRAM = String.raw`
const fs = require("node:fs");
const args = process.argv.slice(2);
const after = (flag) => args[args.indexOf(flag) + 1];
const read = (path) => JSON.parse(fs.readFileSync(path, "utf8"));
const [plan, calls] = [read("plan.json"), read("calls.json")];
const { nodes, statuses = {}, checksums = {}, metadata = {}, ...step } = plan[calls.length] ?? plan.at(-1);
const state = after("--select") === "result:skipped" && read(after("--state") + "/run_results.json").results;
const isHook = (id) => id.startsWith("operation.");
const selected = nodes.filter((id) => !state || isHook(id) || state.some((one) => one.unique_id === id && one.status === "skipped"));
const password = process.env.DBT_ENV_SECRET_PASSWORD;
fs.writeFileSync("calls.json", JSON.stringify([...calls, { args, selected, password }]));

let broken = false;
const results = selected.map((id) => {
  const status = broken && !isHook(id) ? "skipped" : (statuses[id] ?? (id.includes("test.") ? "pass" : "success"));
  broken ||= ["error", "fail", "partial success"].includes(status);
  const found = ["fail", "warn"].includes(status);
  const message = found ? "Got 3 results" : status === "error" ? "Database Error\n  denied to " + (password ?? "etl") : null;
  const timing = [{ name: "execute", started_at: "2027-03-02T03:00:00.000000Z", completed_at: "2027-03-02T03:00:02.500000Z" }];
  return {
    unique_id: id, status, message, failures: found ? 3 : null, timing: status === "skipped" ? [] : timing,
    thread_id: "Thread-1", execution_time: 2.5, adapter_response: {}, compiled: true, compiled_code: "select 1", relation_name: null,
  };
});
const custom = Object.entries(process.env).filter(([name]) => name.startsWith("DBT_ENV_CUSTOM_ENV_"));
const head = (schema, own) => ({
  dbt_schema_version: "https://schemas.getdbt.com/dbt/" + schema + ".json", invocation_id: "call-" + calls.length,
  env: Object.fromEntries(custom.map(([name, value]) => [name.slice(19), value])), ...own,
});
const described = nodes.filter((id) => !/^(unit_test|exposure)/.test(id)).map((id) => {
  const [resource_type, , name] = id.split(".");
  return [id, { unique_id: id, resource_type, name, checksum: { name: "sha256", checksum: checksums[id] ?? "a1" } }];
});
const target = after("--target-path");
fs.mkdirSync(target);
const manifest = { metadata: head("manifest/v12", metadata.manifest), nodes: Object.fromEntries(described) };
fs.writeFileSync(target + "/manifest.json", JSON.stringify(manifest));
const run = { metadata: head("run-results/v6", metadata.results), results, elapsed_time: 3, args: {} };
if (step.results !== null) fs.writeFileSync(target + "/run_results.json", step.results ?? JSON.stringify(run));
console.log(step.prints ?? "03:00:03  Done.");
process.exitCode = step.exit ?? (broken ? 1 : 0);
if (step.hangs) setInterval(() => {}, 1000);
`;

/** Makes a dbt project in `project`, with the stand-in at `bin/dbt`. Gives a function that lists its invocations. */
export function standInProject(
  project: string,
  ...steps: Step[]
): () => { args: string[]; selected: string[]; password?: string }[] {
  mkdirSync(join(project, "bin"), { recursive: true });
  writeFileSync(join(project, "bin/dbt"), `#!${process.execPath}${PROGRAM}`, { mode: 0o755 });
  writeFileSync(join(project, "dbt_project.yml"), "name: shop\n");
  const plan = steps.map((step) => ({ nodes: Object.values(NODES), ...step }));
  writeFileSync(join(project, "plan.json"), JSON.stringify(plan));
  writeFileSync(join(project, "calls.json"), "[]");
  return () => JSON.parse(readFileSync(join(project, "calls.json"), "utf8"));
}
