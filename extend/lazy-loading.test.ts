import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";

const CHECKOUT = join(import.meta.dirname, "..");
/** The code that an extension's `load` imports, and the packages that only such code needs. */
const DRIVER = /builtins\/.*\/(run|send|driver)\.ts$|node_modules\/(mysql2|nodemailer|postgres)\//;

const PROJECT = `import { channel, connection, task } from "tidegate";
  const [pg, my] = ["postgres", "mysql"].map((kind) => connection(kind, { kind, urlFrom: "UNSET" }));
  const mail = channel("mail", { kind: "email", urlEnv: "UNSET", from: "a@example.test", to: "b@example.test" });
  export const t = task("t", { notify: mail, nodes(node) {
    node.sql("sql", { connection: my, sql: "select 1" });
    node.sync("in", { from: { csv: "a.csv" }, to: { connection: pg, table: "a", mode: "replace" } });
    node.sync("out", { from: { connection: my, table: "a" }, to: { jsonLines: "a.jsonl", mode: "replace" } });
    node.shell("shell", { script: "true" });
    node.notify("notify", { channel: mail, title: "a" });
  } });`;

/** The URL of each module that Node.js loads for these arguments. */
async function modulesLoadedBy(...words) {
  const folder = scratchFolder({
    "register.mjs": 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
    "hooks.mjs": `import { appendFileSync } from "node:fs";
      export function load(url, context, next) {
        appendFileSync(new URL("loaded.txt", import.meta.url), url.replace(/\\?.*/, "") + "\\n");
        return next(url, context);
      }`,
  });
  const hook = pathToFileURL(join(folder, "register.mjs")).href;
  await execa({ cwd: CHECKOUT })`node --import=tsx --import=${hook} ${words}`;
  return readFileSync(join(folder, "loaded.txt"), "utf8").split("\n");
}

test("check loads no driver", async () => {
  const project = scratchFolder({ "definitions/t.ts": PROJECT });
  const loaded = await modulesLoadedBy("cli/main.ts", "check", "--project", project);
  expect(loaded).toContainEqual(expect.stringContaining("builtins/nodes/sql/declare.ts"));
  expect(loaded.filter((url) => DRIVER.test(url))).toEqual([]);
});

test("the API loads no driver but that of its own store", async () => {
  const drivers = (await modulesLoadedBy("api/server.ts")).filter((url) => DRIVER.test(url));
  expect(drivers).toContainEqual(expect.stringContaining("node_modules/postgres/"));
  expect(drivers.filter((url) => !url.includes("node_modules/postgres/"))).toEqual([]);
});

test("the workflow bundle holds nothing of any extension", async () => {
  const options = { absWorkingDir: CHECKOUT, bundle: true, write: false, metafile: true, platform: "node" };
  const { metafile } = await build({ ...options, entryPoints: ["workflows/index.ts"], external: ["@temporalio/*"] });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain("workflows/run.ts");
  expect(inputs.filter((path) => /^(builtins|extend)/.test(path) || DRIVER.test(path))).toEqual([]);
});
