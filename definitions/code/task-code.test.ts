import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { digest } from "../../rules/deploy/digest.ts";
import { codeOf } from "../../rules/deploy/redeploy.ts";
import { manifestSchema } from "../../rules/manifest/schema.ts";
import { diffManifests } from "../diff/diff-manifests.ts";
import { renderText } from "../diff/render-text.ts";
import { loadProject } from "../load/load.ts";
import { scratchFolder } from "../load/scratch-folder.fixture.ts";

const PROJECT = {
  "node_modules/money/package.json": '{ "name": "money", "version": "1.0.0", "dependencies": { "digits": "*" } }',
  "node_modules/money/index.js": "exports.round = Math.round; exports.configure = () => {};",
  "node_modules/digits/package.json": '{ "name": "digits", "version": "2.0.0" }',
  "lib/index.ts": `export * from "./rates.ts"; export { Row as Order } from "./rows.ts";
    export * as text from "./text.ts"; export { default as limits } from "./limits.json";`,
  "lib/rates.ts": `const RATE = 1.1;
export function convert(x: number): Money {
  return x * RATE;
}
export const unrelated = (): string => "unrelated";
export type Money = number;
const isEven = (n) => n === 0 || isOdd(n - 1);
export const isOdd = (n) => n !== 0 && isEven(n - 1);
export const FEES = new Map();
FEES.set("card", 3);
let zone = "UTC";
export const zoneNow = () => zone;
export function setZone(name) { zone = name; }
const seen = new Set();
export const remember = (x) => seen.add(x + "remembered"), unused = 0;
export const recall = () => seen.size;`,
  "lib/rows.ts": 'import { z } from "zod"; export const Row = z.object({ id: z.number() });',
  "lib/text.ts": "export const upper = (s) => s.toUpperCase(); export const lower = (s) => s.toLowerCase();",
  "lib/limits.json": '{ "private_key": "limit-1" }',
  "lib/lazy.ts": 'export default "lazy-1";',
  "lib/plugins/one.ts": 'export const name = "plugin-1";',
  "lib/old.cjs": 'exports.old = () => "common-1";',
  "lib/setup.ts": 'globalThis.flag = "flag-1";',
  "lib/make.ts": `import { task } from "tidegate";
const prefix = "raw_";
export const copy = (name, table, after) => task(name, { after, owner: "copier", run: () => prefix + table });`,
  "definitions/many.ts": `import { event, schedule, task } from "tidegate";
import { z } from "zod";
import { round } from "money";
import { convert, FEES, isOdd, limits, Order, recall, text, unrelated, zoneNow } from "../lib/index.ts";
import * as lib from "../lib/index.ts";
import { old } from "../lib/old.cjs";
const nightly = schedule("nightly", { every: "day", at: "02:00" });
const landed = event("landed", { cycle: "day", validFor: "2h", payload: z.object({ uri: z.string().transform((s) => s.trim()) }) });
export const converts = task("converts", { on: nightly, owner: "ada", run: () => convert(2) });
export const follows = task("follows", { after: converts, run: ({ upstream }) => upstream(converts) });
export const shadows = task("shadows", { run: ({ params: { convert } }) => { const FEES = 1; return [convert, FEES].unrelated; } });
export const rows = task("rows", { run: () => Order.parse({}) });
export const reads = task("reads", { after: landed, run: ({ event }) => event(landed).uri });
export default [
  task("upper", { run: () => text.upper("a") }),
  task("lower", { run: () => text.lower("A") }),
  task("namespace", { run: () => lib.unrelated() }),
  task("odd", { run: () => isOdd(3) }),
  task("fees", { run: () => FEES.get("card") }),
  task("zone", { run: () => zoneNow() }),
  task("recalls", { run: () => recall() }),
  task("limits", { run: () => limits }),
  task("rounds", { run: () => round(1) }),
  task("lazy", { run: () => import("../lib/lazy.ts") }),
  task("computed", { run: ({ params }) => import(\`../lib/plugins/\${params.name}.ts\`) }),
  task("common", { run: () => old() }),
  task("closure", {
    nodes(node) {
      const batch = 500;
      const first = node("first", { timeout: "1h", run: () => batch + 1 });
      node.shell("second", { after: { first }, script: "echo one" });
    },
  }),
];`,
  "definitions/zone.ts": 'import { setZone } from "../lib/rates.ts"; setZone("Asia/Tokyo");',
  "definitions/made.ts": `import { plan, task } from "tidegate";
import { copy } from "../lib/make.ts";
const users = copy("copy-users", "users");
export const orders = copy("copy-orders", "orders", users);
const SIZES = { small: 10, large: 99 };
export const sized = Object.entries(SIZES).map(([name, size]) => task(name, { run: () => size }));
export const planned = plan("p", { groups(group) {
  const depth = 7;
  group("g", { tasks: [task("in-plan", { run: () => depth }), task("beside", { run: () => null })] });
} });`,
  "definitions/effects.ts": `import "../lib/setup.ts";
import { configure } from "money";
import { event, schedule, task } from "tidegate";
configure({ digits: 4 });
export const flagged = task("flagged", { run: () => globalThis.flag });`,
  "definitions/polled.ts": `import { event, schedule } from "tidegate";
const look = () => "looked";
export const polled = event("polled", { cycle: "day", poll: { on: schedule("s", { every: "hour" }), check: () => look() } });`,
};

const mapFiles = (files, edit) => Object.fromEntries(Object.entries(files).map(([path, text]) => [path, edit(text)]));
const manifestOf = async (files, options) => (await loadProject(scratchFolder(files), options)).manifest;
let original = null;
beforeEach(async () => {
  original ??= await manifestOf(PROJECT);
});
const edited = (from, to) => {
  expect(Object.values(PROJECT).filter((text) => text.includes(from))).toHaveLength(1);
  return manifestOf(mapFiles(PROJECT, (text) => text.replace(from, to)));
};
const differing = (after, keyOf) =>
  after.tasks.filter((task, index) => keyOf(task) !== keyOf(original.tasks[index])).map(({ name }) => name);
const diffText = (after, before = original) => renderText(diffManifests(before, after, 0)).split("\n\n")[0];

test.each([
  ["a helper behind an index file", "x * RATE", "x / RATE", ["converts"]],
  ["a constant that a helper uses", "RATE = 1.1", "RATE = 1.2", ["converts"]],
  ["a shared row schema", "id: z.number()", "id: z.string()", ["rows"]],
  ["an event's transform", "s.trim()", "s.trimEnd()", ["reads"]],
  ["one export of a re-exported namespace", "toUpperCase", "toLocaleUpperCase", ["upper"]],
  ["one export of an imported namespace", '"unrelated"', '"other"', ["namespace"]],
  ["one of two helpers that call each other", "n === 0 ||", "n < 1 ||", ["odd"]],
  ["a statement that fills a variable", '"card", 3', '"card", 4', ["fees"]],
  ["an imported data file", "limit-1", "limit-2", ["limits"]],
  ["a module that is imported at run time", "lazy-1", "lazy-2", ["lazy"]],
  ["a module of a computed import", "plugin-1", "plugin-2", ["computed"]],
  ["a CommonJS module", "common-1", "common-2", ["common"]],
  ["a variable of nodes()", "batch = 500", "batch = 600", ["closure"]],
  ["a package's version", "1.0.0", "1.0.1", ["flagged", "rounds"]],
  ["the version of a package's package", "2.0.0", "2.0.1", ["flagged", "rounds"]],
  ["an argument of a factory", '"copy-users", "users"', '"copy-users", "people"', ["copy-users"]],
  ["a constant of a factory", "raw_", "ods_", ["copy-orders", "copy-users"]],
  ["the list that a loop goes through", "large: 99", "large: 98", ["large", "small"]],
  ["a variable of groups()", "depth = 7", "depth = 8", ["in-plan"]],
  ["a module that is imported for its effect", "flag-1", "flag-2", ["flagged"]],
  ["a call at a module's top level", "digits: 4", "digits: 2", ["flagged"]],
  ["a poll's helper", '"looked"', '"seen"', ["polled.poll"]],
  [
    "an import that leads elsewhere",
    "Row as Order }",
    "Row as Other } from './rows.ts'; export { upper as Order } from './text.ts'; export {}",
    ["rows"],
  ],
  ["a type", "Money = number", "Money = bigint", []],
  ["a helper that no task reaches", "remembered", "kept", []],
  ["a comment between statements", "const RATE", "// Today's.\n\nconst RATE", []],
])("editing %s gives a new version to the tasks that reach it, and diff names those", async (_, from, to, tasks) => {
  const after = await edited(from, to);
  expect(differing(after, digest)).toEqual(tasks);
  expect(differing(after, codeOf)).toEqual(tasks);
  const { changes } = diffManifests(original, after, 0);
  expect(changes.filter(({ kind }) => kind === "task").map(({ name }) => name)).toEqual(tasks);
});

test("a call that sets another module's variable counts for those that read it", async () => {
  expect(differing(await edited("Asia/Tokyo", "Asia/Seoul"), digest)).toEqual(["zone"]);
});

test.each([
  ['"ada"', '"bob"', "task converts changed\n    owner: ada → bob"],
  ['"2h"', '"3h"', "event landed changed\n    validFor: 2h → 3h"],
])("changing the setting %s outdates no worker, and shows once", async (from, to, text) => {
  const after = await edited(from, to);
  expect(differing(after, codeOf)).toEqual([]);
  expect(diffText(after)).toBe(`~ ${text}`);
});

test("diff shows a helper's change once, and a node's only under the node", async () => {
  const after = await edited("x * RATE", "x / RATE");
  expect(diffText(after)).toBe(`~ code lib/rates.ts: convert changed
    source:
       function convert(x: number): Money {
      -  return x * RATE;
      +  return x / RATE;
       }
~ task converts changed
    through: lib/rates.ts: convert`);
  expect(diffManifests(original, after, 0).downstream).toEqual(["follows"]);
  expect(diffText(await edited("batch = 500", "batch = 600"))).toMatch(
    /- {2}const batch = 500;\n +\+ {2}const batch = 600;/,
  );
  for (const [from, to] of [
    ["batch + 1", "batch + 2"],
    ["echo one", "echo two"],
    ['"1h"', '"2h"'],
    ["convert(2)", "convert(3)"],
  ]) {
    expect(diffManifests(original, await edited(from, to), 0).changes.map(({ kind }) => kind)).toEqual(["node"]);
  }
});

test("versions do not depend on the folder, line breaks, a byte order mark or other files", async () => {
  const windows = mapFiles(PROJECT, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
  const folder = scratchFolder({
    ...Object.fromEntries(Object.entries(windows).map(([path, text]) => [`é 50%/deep/${path}`, text])),
    "é 50%/deep/node_modules/money/index.js": PROJECT["node_modules/money/index.js"],
    "é 50%/deep/definitions/a.ts": "export const convert = 1, RATE = 2, task = 3;",
  });
  symlinkSync(join(folder, "é 50%/deep"), join(folder, "link"));
  expect((await loadProject(join(folder, "link"))).manifest).toEqual(original);
  expect(manifestSchema.parse(original)).toEqual(original);
  const oneLine = {
    "definitions/a.ts": 'import { task } from "tidegate"; export default [task("a", { run: () => 1 })];',
  };
  expect(await manifestOf(mapFiles(oneLine, (text) => `\ufeff${text}`))).toEqual(await manifestOf(oneLine));
});

test("the manifest holds no data file, and nothing that looks like a password", async () => {
  const files = (password) => ({
    "definitions/a.ts": `import { task } from "tidegate";
      const API_KEY: string = "${password}", url = "postgres://me:${password}@db/x", login = { password: '${password}' };
      export const a = task("a", { run: () => [API_KEY, url, login] });`,
  });
  const [before, after] = await Promise.all(["hunter2", "hunter3"].map((password) => manifestOf(files(password))));
  expect(JSON.stringify([before, original])).not.toMatch(/hunter2|limit-1/);
  expect(diffText(after, before)).toMatch(/^~ code definitions\/a.ts: API_KEY changed\n {4}hash: .*\n~ task a changed/);
});

test("a password in a node's own source is not stored, and a change to it is still a change", async () => {
  const files = (password) => ({
    "definitions/load.sh": `PGPASSWORD=${password} psql`,
    "definitions/a.ts": `import { task } from "tidegate";
      export const a = task("a", { run() { const password = "${password}"; return password.length; } });
      export const b = task("b", { nodes(node) {
        node.http("get", { url: "https://example.com", headers: { "X-Api-Key": "${password}" } });
        node.shell("inline", { script: "psql postgres://me:${password}@db/x", env: { API_TOKEN: "${password}" } });
      } });
      export const c = task("c", { nodes(node) { node.shell("load", { file: "load.sh" }); } });`,
  });
  const [before, after] = await Promise.all(["hunter2", "hunter3"].map((password) => manifestOf(files(password))));
  expect(JSON.stringify(before)).not.toContain("hunter2");
  for (const node of ["a/run", "b/get", "b/inline", "c/load"])
    expect(diffText(after, before)).toContain(`~ node ${node} changed`);
});

test("a change made through another name for a variable reaches the tasks that read it", async () => {
  const files = (fee) => ({
    "definitions/a.ts": `import { task } from "tidegate";
      const FEES = { eu: { cards: new Map() } };
      const cards = FEES.eu.cards;
      const same = cards;
      same.set("visa", ${fee});
      export const a = task("a", { run: () => FEES.eu.cards.get("visa") });
      export const b = task("b", { run: () => 1 });`,
  });
  const [before, after] = await Promise.all([2, 3].map((fee) => manifestOf(files(fee))));
  expect(diffText(after, before).match(/^~ task \w+/gm)).toEqual(["~ task a"]);
});

test("a copy at another commit has its own packages' versions and its own workspace", async () => {
  const tree = (version, factor) => ({
    "app/package-lock.json": JSON.stringify({ packages: { "node_modules/money": { version } } }),
    "app/definitions/a.ts": `import { task } from "tidegate"; import { round } from "money"; import { scale } from "shared";
      export const a = task("a", { run: () => round(scale(1)) });`,
    "shared/package.json": '{ "name": "shared", "main": "main.ts" }',
    "shared/main.ts": `export const scale = (x) => x * ${factor};`,
  });
  const working = scratchFolder({
    ...tree("1.0.0", 2),
    "app/node_modules/money/package.json": '{ "version": "1.0.0" }',
    "app/node_modules/money/index.js": "exports.round = Math.round;",
  });
  symlinkSync(join(working, "shared"), join(working, "app/node_modules/shared"));
  const packagesFrom = join(working, "app");
  const { manifest } = await loadProject(packagesFrom);
  const since = async (files) =>
    diffText(manifest, (await loadProject(join(scratchFolder(files), "app"), { packagesFrom })).manifest);
  expect(await since(tree("1.0.0", 2))).toBe("No changes.");
  expect(await since(tree("0.9.0", 2))).toMatch(/package money changed\n.*\n +-money 0.9.0\n +\+money 1.0.0/);
  expect(await since(tree("1.0.0", 3))).toContain("through: ../shared/main.ts: scale");
});

test("tasks of a package's factory, of a late factory and of another task's nodes keep their arguments", async () => {
  const files = (a, b, c) => ({
    "node_modules/kit/package.json": '{ "name": "kit", "version": "1.0.0", "type": "module", "main": "main.js" }',
    "node_modules/kit/main.js": "export const make = (task, name, { model }) => task(name, { run: () => model });",
    "definitions/a.ts": `import { task } from "tidegate"; import { make } from "kit";
      export const kit = make(task, "kit", { model: ${a} });
      async function late(value) { await null; return task("late", { run: () => value }); }
      export const awaited = await late(${b});
      export const outer = task("outer", { nodes(node) {
        const value = ${c};
        node.invoke("call", { task: task("inner", { run: () => value }) });
      } });`,
  });
  const before = await manifestOf(files(1, 1, 1));
  const changed = async (...values) =>
    (await manifestOf(files(...values))).tasks
      .filter((task, index) => codeOf(task) !== codeOf(before.tasks[index]))
      .map(({ name }) => name);
  expect(await changed(2, 1, 1)).toEqual(["kit"]);
  expect(await changed(1, 2, 1)).toEqual(["late"]);
  expect(await changed(1, 1, 2)).toEqual(["inner", "outer"]);
});

test("a module that nests too deeply to be walked counts as a whole", async () => {
  const files = (first) => ({
    "lib/deep.ts": `export const deep = () => "${first}"${".trim()".repeat(3000)};`,
    "definitions/a.ts": `import { task } from "tidegate"; import { deep } from "../lib/deep.ts";
      export const a = task("a", { run: () => deep() });`,
  });
  const [before, after] = await Promise.all([manifestOf(files("a")), manifestOf(files("b"))]);
  expect(diffText(after, before)).toMatch(/^~ code lib\/deep.ts.* changed.*~ task a changed/s);
});
