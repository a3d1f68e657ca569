import { expect, test } from "vitest";
import { z } from "zod";
import { compile } from "../definitions/compile/compile.ts";
import { codeSchema, compute, computedSchema, defineNodeKind, outputSchema } from "../extend.ts";
import { schedule, task } from "../index.ts";
import { faultsOf } from "../test/support/node-attempt.ts";
import { nodeKindConformance, runTask, simulate } from "../testing.ts";

const kindWith = (fields = {}, run = ({ settings, context }) => compute(settings.value, context)) =>
  defineNodeKind({
    name: "echo",
    options: z.object({ value: computedSchema(z.string(), "text") }),
    load: async () => ({ run }),
    ...fields,
  });
const using = (kind, options) => task("t", { nodes: (node) => void node.use(kind)("n", options) });
const sourceOf = (kind, options) => compile([using(kind, options)]).manifest.tasks[0].nodes[0].source;

test("a kind's node runs with its inputs, and can be a branch", async () => {
  const choice = kindWith({ cases: () => ["left", "right"] });
  const declared = task("t", {
    nodes(node) {
      const first = node("first", { run: () => "right" });
      const chosen = node.use(choice)("chosen", { after: { first }, value: ({ input }) => input.first });
      for (const side of ["left", "right"]) node(side, { after: { chosen: chosen.when(side) }, run: () => 1 });
    },
  });
  const { outputs } = await runTask(declared, { period: "2027-03-01" });
  expect(outputs).toEqual({ first: "right", chosen: "right", right: 1 });
});

test.each([
  [kindWith(), { valeu: "a" }, '"valeu" is not an option. Did you mean "value"?'],
  [
    kindWith({ check: (_settings, { fault }) => fault("it is too short.") }),
    { value: "a" },
    'node "n": it is too short.',
  ],
  [kindWith({ source: () => JSON.parse("{") }), { value: "a" }, 'the kind "echo" could not check it'],
  ["echo", {}, "node.use takes only what defineNodeKind() returns"],
])("a faulty node of a package's kind is refused (%#)", (kind, options, words) => {
  expect(faultsOf(using(kind, options))).toContain(words);
});

test.each([
  [{ name: "two words" }, "is not a name"],
  [{ options: { value: z.string() } }, "needs options: a zod 4 schema"],
  [{ options: z.object({ timeout: z.string() }) }, 'has an option "timeout", which Tidegate reads itself'],
  [{ load: undefined }, "has no load"],
])("a faulty kind is refused as it is defined (%#)", (fields, words) => {
  expect(() => kindWith(fields)).toThrow(words);
});

test.each([
  [codeSchema(), () => 1, () => 2],
  [z.instanceof(RegExp), /a/, /b/],
  [z.set(z.string()), new Set(["a"]), new Set(["b"])],
  [outputSchema, z.object({ id: z.string() }), z.object({ id: z.number() })],
])("the default source shows a change to a value that JSON would drop (%#)", (schema, before, after) => {
  const kind = kindWith({ options: z.object({ deep: z.object({ value: schema }) }) });
  expect(sourceOf(kind, { deep: { value: before } })).not.toBe(sourceOf(kind, { deep: { value: after } }));
});

test("a simulated run takes the longest path through its nodes, unless it is told otherwise", () => {
  const timed = kindWith({ simulate: ({ value }) => ({ takes: value }) });
  const nightly = task("nightly", {
    on: schedule("two", { every: "day", at: "02:00" }),
    nodes(node) {
      const first = node.use(timed)("first", { value: "20m" });
      for (const value of ["5m", "10m"]) node.use(timed)(value, { after: { first }, value });
      node.use(timed)("off", { value: "9h", disabled: true });
    },
  });
  const runs = simulate([nightly], { from: "2027-03-02T00:00Z" })
    .behave(nightly, { period: "2027-03-03", fails: true })
    .behave(nightly, { period: "2027-03-04", takes: "2m" })
    .advance("3d")
    .runs(nightly);
  expect(runs.map(({ status, endedAt }) => [status, new Date(endedAt).toISOString()])).toEqual([
    ["succeeded", "2027-03-02T02:30:00.000Z"],
    ["failed", "2027-03-03T02:30:00.000Z"],
    ["succeeded", "2027-03-04T02:02:00.000Z"],
  ]);
});

test.each([
  ["described in the same way", kindWith({ source: () => String(Date.now()) }), "two sources"],
  ["refuses an option", kindWith({ options: z.looseObject({}) }), "An unknown option was accepted"],
  ["gives its output", kindWith({}, () => new Date()), "which is not JSON"],
  ["fails with its cause", kindWith(), "should have failed"],
  ["is terminated", kindWith({}, () => new Promise(() => {})), "ignored context.signal"],
  ["keeps secrets", kindWith({}, () => process.env.ECHO_TOKEN), "A secret is in the run's record"],
])('the conformance case "%s" fails a kind that breaks it', async (title, kind, words) => {
  const nodes = (node) => node.use(kind)("n", { value: "a" });
  const cases = nodeKindConformance({
    succeeds: { nodes, output: "a" },
    fails: { nodes, message: "a" },
    hangs: { nodes, stopsWithinMs: 100 },
    leaks: { nodes, env: { ECHO_TOKEN: "a-token-that-is-secret" } },
  });
  await expect(cases.find(({ name }) => name.includes(title)).run()).rejects.toThrow(words);
});
