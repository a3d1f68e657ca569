// Random projects, and random things that happen to them, for property tests.
import fc from "fast-check";
import { compile } from "../definitions/compile/compile.ts";
import { DefinitionFaults } from "../definitions/options/faults.ts";
import { calendar, event, type TaskOptions } from "../index.ts";
import type { Manifest } from "../rules/manifest.ts";
import type { AnyTask } from "./simulation.ts";
import { daily, every, job } from "./stories.fixture.ts";

export const DAYS = ["2027-03-12", "2027-03-13", "2027-03-14", "2027-03-15"];
export const EVENTS = ["e0", "e1"];

const workdays = calendar("workdays", { weekdays: ["mon", "tue", "wed", "thu", "fri"] });

export const SCHEDULES = [
  daily("01:00"),
  daily("05:00", { for: "previous" }),
  daily("02:30", { timeZone: "America/New_York" }),
  daily("03:00", { calendar: workdays, timeZone: "Pacific/Auckland" }),
  every({ every: "week", on: "sat", at: "04:00" }),
  every({ every: "hour", step: 6 }),
  every({ every: "hour", hours: [2, 3], timeZone: "America/New_York" }),
  every({ every: "hour", between: ["22:00", "23:00"], calendar: workdays, timeZone: "Asia/Kathmandu" }),
  every({ every: "minute", step: 20, between: ["08:00", "09:00"] }),
];

export const WINDOWS: Parameters<AnyTask["over"]>[] = [
  ["day", -1],
  ["day", -1, 0],
  ["day", 0],
  ["hour", -2, 0],
  ["week", -1],
  [workdays, -1],
  [workdays, -1, 0],
];

const sometimes = <Value>(...values: Value[]): fc.Arbitrary<Value | undefined> =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, { arbitrary: fc.constantFrom(...values), weight: 1 });

export const taskShape = fc.record({
  on: fc.option(fc.nat(SCHEDULES.length - 1), { freq: 2 }),
  inputs: fc.array(
    fc.record({
      source: fc.nat(20),
      window: fc.option(fc.nat(WINDOWS.length - 1), { freq: 2 }),
      outcome: sometimes("failed" as const, "always" as const),
    }),
    { maxLength: 3 },
  ),
  join: sometimes("any"),
  timing: sometimes<object>({ ifNotReady: "skip" }, { waitAtMost: "3h" }, { match: "latest" }),
  control: sometimes<object>(
    { overlap: "parallel" },
    { overlap: "skip" },
    { overlap: "newest", pool: "p" },
    { pool: "p" },
    { afterPrevious: true },
    { mode: "dry-run" },
    { deadline: { after: "2h" }, timeout: "3h" },
  ),
});
export type TaskShape = typeof taskShape extends fc.Arbitrary<infer Shape> ? Shape : never;

/** Tasks `t0`, `t1` and so on, each after events or earlier tasks. A project that `check` refuses is discarded. */
export function manifestOfShapes(shapes: TaskShape[]): Manifest {
  const events = EVENTS.map((name) => event(name, { cycle: "day" }));
  const tasks: AnyTask[] = [];
  for (const { on, inputs, join, timing, control } of shapes) {
    const sources = [...events, ...tasks];
    const distinct = new Map(inputs.map((input) => [input.source % sources.length, input]));
    const after = [...distinct].map(([index, { window, outcome }]) => {
      const source = sources[index] as AnyTask;
      const input = outcome && index >= events.length ? source[outcome] : source;
      return window === null ? input : input.over(...(WINDOWS[window] as Parameters<AnyTask["over"]>));
    });
    const options = {
      ...control,
      ...(on !== null && { on: SCHEDULES[on] }),
      ...(after.length > 0 && { after, join, ...(on !== null && timing) }),
    };
    tasks.push(job(`t${tasks.length}`, options as TaskOptions));
  }
  try {
    return compile([events, tasks], { config: { pools: { p: 1 } } }).manifest;
  } catch (error) {
    fc.pre(!(error instanceof DefinitionFaults));
    throw error;
  }
}
