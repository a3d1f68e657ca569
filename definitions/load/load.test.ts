import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { loadProject } from "./load.ts";
import { scratchFolder, writeFiles } from "./scratch-folder.fixture.ts";

const IMPORTS = 'import { calendar, calendarFile, task } from "tidegate";';
const returning = (code) => `${IMPORTS}\nexport const t = task("t", { run: () => ${code} });`;
const output = ({ tasks }) => tasks.get("t").nodes.get("run").settings.run();
const faultsIn = (files) => loadProject(scratchFolder(files)).catch((error) => error.message.split("\n"));

/** Away from the test runner's module loader and stack formatter. */
async function inOwnProcess(script) {
  const code = `import { loadProject } from ${JSON.stringify(join(import.meta.dirname, "load.ts"))};${script}`;
  return (await execa`node --expose-gc --import=tsx --input-type=module --eval ${code}`).stdout;
}

test("loads TypeScript with aliases, packages and top-level await, and skips tests", async () => {
  const root = scratchFolder({
    "package.json": '{ "type": "commonjs" }',
    "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
    "node_modules/modern/package.json": '{ "type": "module", "exports": { "import": "./main.js" } }',
    "node_modules/modern/main.js": 'export default "modern";',
    "node_modules/classic/index.js": 'exports.name = "classic";',
    "lib/make.ts": `${IMPORTS}\nexport const make = (name: string, run: () => unknown) => task(name, { run });`,
    "definitions/销售 50%/eu #1/a.ts": `import modern from "modern"; import { name } from "classic"; import { z } from "zod";
      import { make } from "@/make";
      enum Size { Big = "big" }
      const size = await Promise.resolve(z.string().parse(Size.Big));
      export default [[make("t", () => [modern, name, size, import.meta.url, import.meta.dirname])]];`,
    "definitions/a.test.ts": 'throw new Error("loaded")',
    "definitions/.#a.ts": "an editor's lock",
  });
  const compiled = await loadProject(root);
  const file = join(root, "definitions/销售 50%/eu #1/a.ts");
  expect(output(compiled)).toEqual(["modern", "classic", "big", pathToFileURL(file).href, join(file, "..")]);
  expect(compiled.manifest.tasks).toMatchObject([
    { file: "definitions/销售 50%/eu #1/a.ts", folder: "销售 50%/eu #1" },
  ]);
  expect(compiled.manifest.tasks[0].nodes[0].source).toContain("import.meta.url");
  expect(compiled.files).toEqual([file, join(root, "lib/make.ts")]);
});

test("places declarations that await, and those that do not", async () => {
  const root = scratchFolder({
    "definitions/a.ts": `${IMPORTS}
      export const t = task(await "t", { run: async () => await 1 });
      export default [task("u", { async [await "run"]() { return 2; } }), task("v", { run: async () => await 3 })];`,
    "definitions/b.ts": `${IMPORTS}\nexport const w = task("w", { run: async () => await 4 });`,
  });
  const { tasks } = (await loadProject(root)).manifest;
  expect(tasks.map(({ file }) => file.slice(-4))).toEqual(["a.ts", "a.ts", "a.ts", "b.ts"]);
  expect([tasks[0], tasks[3]].map(({ nodes }) => nodes[0].source)).toEqual([
    "async () => await 1",
    "async () => await 4",
  ]);
});

test("leaves var, and text that looks like it, as they are", async () => {
  const root = scratchFolder({
    "definitions/a.ts": `${returning("[text, early]")}\nconst early = hoisted, text = \`\nvar a\`;\nvar hoisted = 1;`,
  });
  expect(output(await loadProject(root))).toEqual(["\nvar a", undefined]);
});

test("leaves text that looks like a bundled module as it is", async () => {
  const text = "\n\n// a.ts\nvar a = f();\n\n// b.ts\n";
  const root = scratchFolder({ "definitions/a.ts": returning(`\`${text}\``) });
  expect(output(await loadProject(root))).toBe(text);
});

test("sees fresh code each time", async () => {
  const root = scratchFolder({
    "definitions/a.ts": `import { n } from "../n.js";${returning("n")}`,
    "n.ts": "export const n = 1",
  });
  expect(output(await loadProject(root))).toBe(1);
  writeFiles(root, { "n.ts": "export const n = 2" });
  expect(output(await loadProject(root))).toBe(2);
});

test("keeps a node's source as written, wherever the project is and whatever other files declare", async () => {
  const method = "async run({ log }): Promise<void> {\n  // Why.\n  log(table, 1000);\n}";
  const module = `${IMPORTS}
    const table = "orders";
    export async function named(): Promise<string> { return table; }
    export const t = task("t", { nodes(node) {
      node("method", {
        ${method.replaceAll("\n", "\n        ")} });
      node("named", { run: named }); node("curried", { run: async (task) => () => table as string });
    } });`;
  const [alone, crowded] = await Promise.all([
    loadProject(scratchFolder({ "definitions/z.ts": module })),
    loadProject(
      scratchFolder({
        "definitions/z.ts": `\ufeff${module.replaceAll("\n", "\r\n")}`,
        "definitions/a.ts": "export const table = 1, log = 2;",
      }),
    ),
  ]);
  expect(alone.manifest.tasks[0].nodes.map(({ source }) => source)).toEqual([
    method,
    "async function named(): Promise<string> { return table; }",
    "async (task) => () => table as string",
  ]);
  expect(crowded.manifest).toEqual(alone.manifest);
});

test("reads a calendar file beside the declaring file, and maps a node's stack", async () => {
  const root = scratchFolder({
    "definitions/hr/off.csv": "date\n03/05/2027\n",
    "definitions/hr/a.ts": `${returning("new Error().stack")}
      export const c = calendar("c", { except: [calendarFile("off.csv", { dateOrder: "dmy" }), "2027-01-01"] });`,
  });
  const compiled = await loadProject(root);
  expect(compiled.manifest.calendars[0].except).toEqual(["2027-01-01", "2027-05-03"]);
  expect(compiled.files).toContain(join(root, "definitions/hr/off.csv"));
  expect(compiled.tasks.get("t").mapStack(output(compiled))).toContain(join(root, "definitions/hr/a.ts:2:"));
});

test.each([
  [
    { "definitions/a.ts": "\nconst = 1", "definitions/b.ts": 'import "./gone.ts";' },
    [/^definitions\/a.ts:2 {2}Expected/, /^definitions\/b.ts:1 {2}cannot find ".\/gone.ts"/],
  ],
  [
    { "definitions/a.ts": 'import { tasks } from "tidegate";\ntasks();' },
    [/^definitions\/a.ts:1 .*for import "tasks"/],
  ],
  [
    { "definitions/a.ts": `${IMPORTS}\nexport const t = task("t", { on: later, run() {} });\nexport const later = 1;` },
    [/^definitions\/a.ts:2 .*'later' before initialization/],
  ],
  [{ "definitions/a.ts": 'type T = 1;\n\nJSON.parse("{");' }, [/^definitions\/a.ts:3 {2}loading stopped: .*JSON/]],
  [
    { "definitions/a.ts": "", "tidegate.config.ts": "export default {};" },
    [/^tidegate.config.ts:1 .*export default config/],
  ],
  [
    {
      "definitions/b.ts": returning("1"),
      "definitions/a.ts": `${IMPORTS}\nexport const t = task("t", { nodes(node) {\nnode("n", {});\n} });`,
    },
    [
      /^definitions\/a.ts:3 {2}task "t", node "n": run is missing/,
      /^definitions\/b.ts:2 .*also declared at definitions\/a.ts:2/,
    ],
  ],
  [{ "other.ts": "" }, [/has no definitions\/ folder/]],
])("reports faults with file and line (%#)", async (files, expected) => {
  expect(await faultsIn(files)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test("lets go of an earlier version, and leaves text that looks like an import as it is", async () => {
  const text = '\n\n// a.ts\nimport b from "b";\n';
  const root = scratchFolder({
    "definitions/a.ts": `import { sep } from "node:path";\nconst kept = { sep, text: \`${text}\` };${returning("kept")}`,
  });
  const script = `
    const load = () => loadProject(${JSON.stringify(root)}).then(${output}).then((kept) => new WeakRef(kept));
    const first = await load();
    const held = JSON.stringify(first.deref());
    await load();
    gc();
    console.log(held, first.deref());`;
  const stdout = await inOwnProcess(script);
  expect(stdout).toBe(`${JSON.stringify({ sep: "/", text })} undefined`);
});

test("keeps none of the code of earlier versions", async () => {
  const size = 1_000_000;
  const root = scratchFolder({ "definitions/a.ts": `const text = "${"x".repeat(size)}";${returning("text")}` });
  const script = `
    async function usedAfterLoads() {
      for (let count = 0; count < 8; count++) await loadProject(${JSON.stringify(root)});
      for (let count = 0; count < 12; count++) await gc({ type: "major", execution: "async" });
      return process.memoryUsage().heapUsed + process.memoryUsage().external;
    }
    const before = await usedAfterLoads();
    console.log((await usedAfterLoads()) - before);`;
  const stdout = await inOwnProcess(script);
  expect(Number(stdout)).toBeLessThan(3 * size);
});

test("shows a nameless function's frame as Node.js would", async () => {
  const root = scratchFolder({ "definitions/a.ts": returning("[1].map(() => new Error().stack)[0]") });
  const script = `
    const compiled = await loadProject(${JSON.stringify(root)});
    console.log(compiled.tasks.get("t").mapStack((${output})(compiled)));`;
  const stdout = await inOwnProcess(script);
  expect(stdout).toContain(`Error\n    at ${join(root, "definitions/a.ts")}:2:`);
});

test("gives every use of import.meta a meaning, and lets a node import a package", async () => {
  const root = scratchFolder({
    "definitions/view.tsx": "export const env = import.meta.env;",
    "definitions/a.ts": `import { env } from "./view.tsx";
      const { dirname } = import.meta;
      ${returning('import("node:path").then(({ basename }) => [basename(dirname), env, import.meta.vitest])')}`,
  });
  const script = `
    console.log(JSON.stringify(await loadProject(${JSON.stringify(root)}).then(${output})));`;
  const stdout = await inOwnProcess(script);
  expect(JSON.parse(stdout)).toEqual(["definitions", null, null]);
});

test("an installed package is given the running copy of Tidegate, and not the one beside it", async () => {
  const root = scratchFolder({
    "node_modules/tidegate/package.json": '{ "exports": { ".": "./old.js", "./extend": "./old.js" } }',
    "node_modules/tidegate/old.js": 'throw new Error("another copy");',
    "node_modules/helper/package.json": '{ "type": "module", "exports": "./main.js" }',
    "node_modules/helper/main.js": `import { task } from "tidegate";
      export const make = (Expected) => task("t", { run: async () => (await import("./late.js")).Refusal === Expected });`,
    "node_modules/helper/late.js": 'export { Refusal } from "tidegate/extend";',
    "definitions/a.ts":
      'import { Refusal } from "tidegate/extend"; import { make } from "helper"; export const t = make(Refusal);',
  });
  const script = `const { tasks } = await loadProject(${JSON.stringify(root)});
    console.log(String(await tasks.get("t").nodes.get("run").settings.run()));`;
  expect(await inOwnProcess(script)).toBe("true");
});
