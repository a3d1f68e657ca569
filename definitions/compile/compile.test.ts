import fc from "fast-check";
import { calendar, channel, config, event, externalEvent, externalTask, plan, schedule, task } from "tidegate";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { manifestSchema } from "../../rules/manifest/schema.ts";
import { checkManifest } from "../manifest/check.ts";
import { DefinitionFaults } from "../options/faults.ts";
import { compile } from "./compile.ts";
import * as warehouse from "./warehouse.fixture.ts";

const run = () => null;
const daily = schedule("daily", { every: "day", at: "02:00" });
const retail = config({ project: "retail", timeZone: "Asia/Shanghai", defaults: { timeout: "6h" } });
const example = () => compile(Object.values(warehouse), { config: retail }).manifest;

function faultsOf(...declarations) {
  try {
    compile(declarations);
  } catch (error) {
    if (error instanceof DefinitionFaults) return error.faults.map(({ message }) => message);
    throw error;
  }
  return [];
}

describe("compile", () => {
  test("follows references, and fills in defaults", () => {
    const { tasks, schedules, calendars, triggers, events } = example();
    expect(schedules.map(({ name }) => name)).toEqual(["first-of-month", "morning", "nightly"]);
    expect(schedules[2]).toMatchObject({ recurrence: { every: "day", at: 120 }, timeZone: "Asia/Shanghai" });
    expect(calendars).toMatchObject([{ weekdays: [1, 2, 3, 4, 5], except: ["2027-05-03"], plus: ["2027-05-08"] }]);
    expect(events).toMatchObject([{ validForMs: 129_600_000, payload: { required: ["uri"] } }]);
    expect(tasks.map(({ timeoutMs }) => timeoutMs / 3_600_000)).toEqual([6, 6, 6, 1, 6]);
    expect(tasks[3].nodes[3]).toMatchObject({
      retry: { attempts: 3, delayMs: 120_000 },
      timeoutMs: null,
      after: [
        { as: "extract", on: "succeeded" },
        { as: "load", on: "always" },
      ],
    });
    expect(triggers.map(({ name }) => name)).toEqual(["month-end", "warehouse/DM", "warehouse/DW", "warehouse/ODS"]);
    expect(triggers[2].after).toMatchObject([
      { group: "warehouse/ODS", tasks: [{ name: "ods-orders" }, { name: "ods-users" }] },
      { event: { project: "retail", name: "rates-landed" } },
    ]);
  });

  test("gives the same JSON in any order, and the manifest's schema keeps it byte for byte", () => {
    const json = JSON.stringify(example());
    expect(JSON.stringify(compile([[Object.values(warehouse).reverse()], retail]).manifest)).toBe(json);
    expect(JSON.stringify(manifestSchema.parse(JSON.parse(json)))).toBe(json);
  });

  test.each([
    [
      { every: "minute", step: 15, between: ["08:00", "18:00"] },
      { every: "minute", step: 15, between: [480, 1080] },
    ],
    [
      { every: "hour", minute: 5 },
      { every: "hour", step: 1, between: [5, 1439] },
    ],
    [
      { every: "hour", hours: [19, 7], minute: 5 },
      { every: "hours", hours: [7, 19], minute: 5 },
    ],
    [
      { every: "week", on: ["thu", "mon"], at: "6:30" },
      { every: "week", on: [1, 4], at: 390 },
    ],
    [
      { every: "month", on: ["last", 15, 1] },
      { every: "month", on: [1, 15, "last"], at: 0 },
    ],
    [
      { every: "year", months: [9, 3], on: "last" },
      { every: "year", months: [3, 9], on: ["last"], at: 0 },
    ],
    [{ once: "2027-03-01 08:00:30" }, { every: "once", date: "2027-03-01", second: 28_830 }],
    [{ cron: " 0 2  * * 1-5" }, { every: "cron", cron: "0 2 * * 1-5" }],
  ])("reads the schedule %j", (options, recurrence) => {
    const { manifest } = compile([schedule("s", options)]);
    expect(manifestSchema.parse(manifest).schedules[0].recurrence).toEqual(recurrence);
  });

  test("composes windows and outcomes in either order, and refers to other projects", () => {
    const other = externalTask("finance", "ledger");
    const after = [other.over("day", -1).always, other.always.over("day", -1), externalEvent("finance", "closed")];
    const { tasks, triggers } = compile([task("a", { on: daily, after, run })]).manifest;
    expect(tasks).toHaveLength(1);
    expect(triggers[0].after).toMatchObject([
      { tasks: [{ project: "finance", name: "ledger" }], on: "always", window: { unit: "day", from: -1, to: -1 } },
      { event: { project: "finance", name: "closed" } },
    ]);
  });

  test("lets a task replace the project's defaults", () => {
    const ops = channel("ops", { kind: "slack", urlEnv: "SLACK_URL" });
    const settings = { pools: { db: 2 }, defaults: { owner: "ops", pool: "db", deadline: "06:00", notify: ops } };
    const own = task("b", { owner: "me", deadline: { after: "1h30m" }, notify: [], run });
    const { manifest } = compile([task("a", { run }), own], { config: settings });
    expect(manifestSchema.parse(manifest).tasks).toMatchObject([
      { owner: "ops", deadline: { afterMs: 0, at: 360 }, notify: [{ on: ["failure", "timeout", "deadline"] }] },
      { owner: "me", pool: "db", deadline: { afterMs: 5_400_000, at: null }, notify: [] },
    ]);
  });

  test("takes a chain of 10,000 tasks, and finds the loop when it is closed", () => {
    const chain = (first) => {
      let last = task("t0", { ...first, run });
      for (let index = 1; index < 10_000; index++) last = task(`t${index}`, { after: last, run });
      return last;
    };
    expect(compile([chain({ on: daily })]).manifest.tasks).toHaveLength(10_000);
    const [loop, ...others] = faultsOf(chain({ after: externalTask("default", "t9999") }));
    expect(loop).toMatch(/^a loop: t0 waits for t9999, which waits for t9998, .* more tasks .* waits for t0\./);
    expect(others).toEqual([]);
  });
});

describe("each fault is reported once, and causes no other", () => {
  const [a, b] = [task("a", { run }), task("b", { run })];
  const groups = (name, options) =>
    plan(name, { groups: (group) => Object.entries(options).map(([key, each]) => group(key, each)) });
  const nodes = (declare) => task("t", { nodes: declare });
  const at = (options) => schedule("s", { every: "day", ...options });
  const t = (options) => task("t", { run, ...options });
  const weekly = (on) => task(on, { on: schedule(on, { every: "week", on }), run });

  test.each([
    ['timeZone "Asia/Shangai" is not an IANA zone. Did you mean "Asia/Shanghai"?', at({ timeZone: "Asia/Shangai" })],
    ['at "24:00" is not a time of day', t({ on: at({ at: "24:00" }), after: a, ifNotReady: "skip" })],
    ['"catchup" is not an option. Did you mean "catchUp"?', at({ catchup: "all" })],
    ["roll needs a calendar", at({ roll: "next" })],
    ["is after effective.through", at({ effective: { from: "2027-02-01", through: "2027-01-01" } })],
    ["Say what happens then: roll", at({ every: "month", on: 1, calendar: calendar("c") })],
    ["it would never fire", at({ every: "year", months: 2, on: 30 })],
    ["cannot cross midnight", at({ every: "hour", between: ["22:00", "02:00"] })],
    ['cron "61 * * * *"', schedule("s", { cron: "61 * * * *" })],
    ['"2027-02-30" is not a date', calendar("c", { except: ["2027-02-30"] })],
    ["that is not a name", task("a b", { run })],
    ["the name is also declared at", [a, task("a", { run })]],
    ["it has nothing to do", task("t", {})],
    ["timeout 5 is not a duration", t({ timeout: 5 })],
    ['in retry, "dealy" is not an option. Did you mean "delay"?', t({ retry: { attempts: 2, dealy: "1m" } })],
    ["params must describe JSON", t({ params: z.object({ day: z.date() }) })],
    ["Give a default to params: region", t({ on: daily, params: z.object({ region: z.string() }) })],
    ['the pool "constructor" is not declared', t({ pool: "constructor" })],
    ["which is still declared", [a, t({ renamedFrom: "a" })]],
    ['on "daily" is not a schedule', t({ on: "daily", after: a, ifNotReady: "skip" })],
    ["after[0] is undefined", t({ after: [undefined] })],
    ["needs both on and after", t({ after: a, ifNotReady: "skip" })],
    ["so it needs on", t({ after: a, waitAtMost: "1h" })],
    ['reuse needs match: "latest"', t({ after: a, reuse: true })],
    ["cycle cannot go with on", t({ on: daily, after: a, cycle: "day" })],
    ["must share one zone", t({ on: [daily, at({ timeZone: "Asia/Tokyo" })] })],
    ["must be the only input", t({ after: [event("queue"), a] })],
    ['Did you mean "day"?', t({ after: [event("e", { cycle: "daily" }), a] })],
    ["after its end", t({ after: a.over("day", 0, -6) })],
    ["past the limit of 3660 days", t({ after: a.over("day", -5000, 0) })],
    ["finer than all of its inputs", t({ after: a, cycle: "hour" })],
    ["never share a period", t({ after: [weekly("mon"), weekly("tue")] })],
    ["tasks is empty", groups("p", { g: { tasks: [], on: daily } })],
    ['already started by the group "p/g"', ["p", "q"].map((name) => groups(name, { g: { tasks: [a], on: daily } }))],
    ["same kind of key", groups("p", { g: { tasks: [t({ on: at({ every: "hour" }) })], on: daily } })],
    [
      "a loop: a waits for b, which waits for a.",
      groups("p", { g: { tasks: [a], after: b.over("day", -1) }, h: { tasks: [b], after: a } }),
    ],
    [
      "a loop: a waits for t, which invokes a.",
      groups("p", { g: { tasks: [a], after: nodes((node) => node.invoke("call", { task: a })) } }),
    ],
    ["it has no nodes", nodes(() => {})],
    ["must not be async", nodes(async () => {})],
    ["nodes() threw", nodes(() => JSON.parse("{"))],
    ['node "n": the name is also declared', nodes((node) => [node("n", { run }), node("n", { run })])],
    ['node "n": run is missing', nodes((node) => void node("m", { run, after: { n: node("n", {}) } }))],
    ["is not a branch", nodes((node) => void node("m", { run, after: { n: node("n", { run }).when("x") } }))],
    ["Return it under its own name", nodes((node) => ({ other: node("n", { run }) }))],
  ])("%s", (message, declaration) => {
    expect(faultsOf(declaration)).toEqual([expect.stringContaining(message)]);
  });
});

test("any value in any option gives a manifest of the right shape, or faults", () => {
  const keys = `on after join waitAtMost retry timeout deadline notify params tags pool owner run nodes every at between
    hours months once cron calendar effective timeZone cycle payload weekdays except tasks groups pools defaults`;
  const options = fc.dictionary(fc.constantFrom(...keys.split(/\s+/)), fc.anything({ maxDepth: 2 }), { maxKeys: 2 });
  const declarers = fc.constantFrom(
    (given) => task("t", { run, ...given }),
    (given) => task("t", { nodes: (node) => void node("n", { run, ...given }) }),
    (given) => plan("p", { groups: (group) => group("g", { tasks: [task("t", { run })], ...given }) }),
    (given) => schedule("s", { every: "day", ...given }),
    (given) => event("e", given),
    (given) => calendar("c", given),
    (given) => config(given),
  );
  const property = fc.property(declarers, options, (declare, given) => {
    const declaration = declare(given);
    if (faultsOf(declaration).length === 0) manifestSchema.parse(compile([declaration]).manifest);
  });
  expect(fc.check(property, { seed: 1, numRuns: 1000 })).toMatchObject({ failed: false, errorInstance: null });
});

test("checkManifest finds what a manifest refers to and lacks", () => {
  const manifest = example();
  expect(checkManifest(manifest)).toEqual([]);
  manifest.events = [];
  manifest.tasks[3].nodes.shift();
  expect(checkManifest(manifest).map(({ message }) => message)).toEqual([
    'group "warehouse/DW": the event "rates-landed" is not declared.',
    'task "ods-orders": the node "load" waits for "extract", which does not come before it.',
    'task "ods-orders": the node "cleanup" waits for "extract", which does not come before it.',
  ]);
});
