// Stories without schedules or long waits, which the simulator and the real engine must both tell the same way.
import { event, plan, task } from "../../index.ts";
import type { Action } from "../../simulation/scenario.ts";

export interface Story {
  name: string;
  /** Nodes call `work`, which must throw for the first run of each task and period in `failsFirst`. */
  declare(work: (task: string, period: string) => void): unknown[];
  failsFirst: { task: string; period: string }[];
  /** Take each once no run is queued or running and no judgment is owed. */
  steps: Exclude<Action, { worker: string }>[];
  /** Every run at the end, as `task period #number status`, sorted. */
  runs: string[];
}

type Work = Parameters<Story["declare"]>[0];

const D1 = "2020-01-01";
const D2 = "2020-01-02";
const D3 = "2020-01-03";

function tasksOf(work: Work) {
  return (name: string, options: object = {}) =>
    task(name, { ...options, run: ({ period }) => work(name, period.key) });
}

/** A `work` for real nodes. */
export function workOf({ failsFirst }: Story): Work {
  const left = new Set(failsFirst.map(({ task, period }) => `${task} ${period}`));
  return (task, period) => {
    if (left.delete(`${task} ${period}`)) throw new Error("It was meant to fail.");
  };
}

export function linesOf(runs: { task: string; period: string; number: number; status: string }[]): string[] {
  return runs.map(({ task, period, number, status }) => `${task} ${period} #${number} ${status}`).sort();
}

function diamond(work: Work): unknown[] {
  const job = tasksOf(work);
  const a = job("a");
  return [job("d", { after: [job("b", { after: a }), job("c", { after: a })] })];
}

export const STORIES: Story[] = [
  {
    name: "events join by period, in any order, and a repeat fires nothing",
    declare: (work) => [
      tasksOf(work)("both", { after: [event("left", { cycle: "day" }), event("right", { cycle: "day" })] }),
    ],
    failsFirst: [],
    steps: [
      { event: "left", period: D1 },
      { event: "right", period: D2 },
      { event: "left", period: D2 },
      { event: "right", period: D1 },
      { event: "right", period: D1 },
      { event: "left", period: D3 },
    ],
    runs: [`both ${D1} #1 succeeded`, `both ${D2} #1 succeeded`],
  },
  {
    name: "a retry releases a group, unless its downstream is none",
    declare(work) {
      const job = tasksOf(work);
      return [
        plan("layers", {
          groups(group) {
            const first = group("first", { tasks: [job("a"), job("b")], after: event("go", { cycle: "day" }) });
            group("second", { tasks: [job("c")], after: first });
          },
        }),
      ];
    },
    failsFirst: [D1, D2].map((period) => ({ task: "a", period })),
    steps: [
      { event: "go", period: D1 },
      { event: "go", period: D2 },
      { retry: "a", period: D1 },
      { retry: "a", period: D2, downstream: "none" },
    ],
    runs: [
      `a ${D1} #1 failed`,
      `a ${D1} #2 succeeded`,
      `a ${D2} #1 failed`,
      `a ${D2} #2 succeeded`,
      `b ${D1} #1 succeeded`,
      `b ${D2} #1 succeeded`,
      `c ${D1} #1 succeeded`,
    ],
  },
  {
    name: "handlers follow failure, and are skipped after success",
    declare(work) {
      const job = tasksOf(work);
      const a = job("a");
      return [job("page", { after: a.failed }), job("tidy", { after: a.always })];
    },
    failsFirst: [{ task: "a", period: D1 }],
    steps: [D1, D2].map((period) => ({ run: "a", period, downstream: "waiting" })),
    runs: [
      `a ${D1} #1 failed`,
      `a ${D2} #1 succeeded`,
      `page ${D1} #1 succeeded`,
      `page ${D2} #1 skipped`,
      `tidy ${D1} #1 succeeded`,
      `tidy ${D2} #1 succeeded`,
    ],
  },
  {
    name: "downstream all runs a diamond again, once",
    declare: diamond,
    failsFirst: [],
    steps: [
      { run: "a", period: D1, downstream: "waiting" },
      { retry: "a", period: D1, downstream: "all" },
    ],
    runs: ["a", "b", "c", "d"].flatMap((name) => [`${name} ${D1} #1 succeeded`, `${name} ${D1} #2 succeeded`]),
  },
  {
    name: "a backfill reaches a window downstream only when asked to",
    declare(work) {
      const job = tasksOf(work);
      return [job("b", { after: job("a").over("day", -1, 0) })];
    },
    failsFirst: [],
    steps: [
      { backfill: "a", from: D1, through: D2 },
      { backfill: "a", from: D3, through: D3, downstream: "waiting" },
    ],
    runs: [`a ${D1} #1 succeeded`, `a ${D2} #1 succeeded`, `a ${D3} #1 succeeded`, `b ${D3} #1 succeeded`],
  },
  {
    name: "a pause holds runs, and resuming the latest skips the others and their dependants",
    declare(work) {
      const job = tasksOf(work);
      return [job("b", { after: job("a", { after: event("go", { cycle: "day" }) }) })];
    },
    failsFirst: [],
    steps: [{ pause: "a" }, { event: "go", period: D1 }, { event: "go", period: D2 }, { resume: "a", held: "latest" }],
    runs: [`a ${D1} #1 skipped`, `a ${D2} #1 succeeded`, `b ${D1} #1 skipped`, `b ${D2} #1 succeeded`],
  },
  {
    name: "marking a failed period as succeeded releases the next one",
    declare: (work) => [tasksOf(work)("a", { after: event("go", { cycle: "day" }), afterPrevious: true })],
    failsFirst: [{ task: "a", period: D1 }],
    steps: [
      { event: "go", period: D1 },
      { event: "go", period: D2 },
      { "mark-success": "a", period: D1 },
    ],
    runs: [`a ${D1} #1 failed`, `a ${D1} #2 succeeded`, `a ${D2} #1 succeeded`],
  },
];
