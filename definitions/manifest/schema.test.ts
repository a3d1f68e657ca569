import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { z } from "zod";
import { digest } from "../../rules/deploy/digest.ts";
import { fieldsOf, option, readersOf, storedValues } from "../../rules/manifest/option.ts";
import { manifestSchema } from "../../rules/manifest/schema.ts";
import { TASK_OPTIONS } from "../../rules/manifest/task-options.ts";
import { changesBetween } from "../diff/changes.ts";
import { setOptionsOf } from "../diff/facts.ts";
import { loadProject } from "../load/load.ts";
import { scratchFolder } from "../load/scratch-folder.fixture.ts";
import { RELEASED_PROJECT, RELEASED_VERSIONS } from "./released.fixture.ts";

/** Fields that repeat another, which a diff shows in their place. */
const COPIES = [
  /^\.tasks\.folder$/, // file
  /^\.schedules\.calendar\.(?!name$)/, // the calendar
  /^\.triggers\.(plan|tasks)$/, // the trigger's name, and its group
  /^\.triggers\.after\.tasks\./, // the group, where the input is one
];

/** A value of a JSON Schema, and for each field in it a pair of values that differ only there. */
function samples(schema, path = "") {
  const leaf = (a, ...others) => ({ value: a, pairs: others.map((b) => [path, a, b]) });
  const wrapped = ({ pairs }, wrap) => pairs.map(([at, a, b]) => [at, wrap(a), wrap(b)]);
  const variants = (schema.anyOf ?? schema.oneOf)?.map((each) => samples(each, path));
  if (variants) {
    const { value, pairs } = leaf(...variants.map((each) => each.value));
    return { value, pairs: [...pairs, ...variants.flatMap((each) => each.pairs)] };
  }
  if ("const" in schema) return leaf(schema.const);
  if (schema.enum) return leaf(...schema.enum);
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([key, each]) => [key, samples(each, `${path}.${key}`)]);
    const value = Object.fromEntries(fields.map(([key, each]) => [key, each.value]));
    return { value, pairs: fields.flatMap(([key, each]) => wrapped(each, (part) => ({ ...value, [key]: part }))) };
  }
  if (schema.type === "array") {
    const item = samples(schema.prefixItems?.[0] ?? schema.items, path);
    const wrap = (each) => (schema.prefixItems ?? [0]).map(() => each);
    return { value: wrap(item.value), pairs: wrapped(item, wrap) };
  }
  if (schema.type === "object") return leaf({ a: 1 }, { a: 2 });
  if (schema.type === "null") return leaf(null);
  if (schema.type === "boolean") return leaf(true, false);
  if (path.endsWith(".cron")) return leaf("0 0 * * *", "0 0 * * 0-6");
  // Durations that are the same in words.
  if (path.endsWith("Ms")) return leaf(3_600_001, 3_600_002);
  return schema.type === "string" ? leaf("a", "b") : leaf(1, 2);
}

test("diff shows a change to any field of the schema", () => {
  const { pairs } = samples(z.toJSONSchema(manifestSchema));
  const isShown = ([, before, after]) => changesBetween(before, after, String).length > 0;
  expect(pairs.length).toBeGreaterThan(150);
  const omitted = pairs.filter((pair) => !isShown(pair)).map(([path]) => path);
  // A piece of code is listed under a new name only if some task uses it.
  expect(omitted.filter((path) => !COPIES.some((copy) => copy.test(path)))).toEqual([".code.name"]);
  expect(COPIES.filter((copy) => !omitted.some((path) => copy.test(path)))).toEqual([]);
});

test("diff shows a field that it was never told of, also within one that it has words for", () => {
  const { value: before } = samples(z.toJSONSchema(manifestSchema));
  const after = structuredClone(before);
  after.tasks[0].unheardOfMs = 90_000;
  Object.assign(after.tasks[0].nodes[0].retry, { attempts: 2, jitter: true });
  expect(changesBetween(before, after, String).flatMap(({ fields }) => fields)).toEqual([
    { field: "unheardOf", before: null, after: "1m 30s" },
    { field: "retry", before: null, after: expect.stringMatching(/^2 attempts.*jitter true/) },
  ]);
});

test("fields added since the release change no version of a task that does not use them", async () => {
  const { manifest } = await loadProject(scratchFolder(RELEASED_PROJECT));
  const { tasks } = manifestSchema.parse(JSON.parse(JSON.stringify(manifest)));
  // The code that a task reaches is not an option: every loaded task has it.
  const versions = tasks.map(({ code: _code, ...task }) => [task.name, digest(task)]);
  expect(Object.fromEntries(versions)).toEqual(RELEASED_VERSIONS);
});

test("a new option is checked, inherited, stored and shown from its one entry, and is absent unless it is set", () => {
  const table = { ...TASK_OPTIONS, weight: option(z.int().min(1)) };
  expect(z.strictObject(readersOf(table)).safeParse({ weight: 0 }).success).toBe(false);
  expect(storedValues(table, {}, {})).toStrictEqual(storedValues(TASK_OPTIONS, {}, {}));
  expect(z.strictObject(fieldsOf(table)).parse(storedValues(table, {}, { weight: 3 })).weight).toBe(3);
  expect(setOptionsOf(storedValues(table, { weight: 3 }, {}), table)).toEqual({ weight: "3" });
});

test("neither the workflows nor the manifest's types and constants bundle zod", async () => {
  const { metafile } = await build({
    absWorkingDir: join(import.meta.dirname, "../.."),
    entryPoints: ["workflows/index.ts", "rules/manifest.ts"],
    ...{ bundle: true, packages: "external", platform: "node", write: false, outdir: "unwritten", metafile: true },
  });
  const imported = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  expect(imported).toContain("@temporalio/workflow");
  expect(imported).not.toContain("zod");
});
