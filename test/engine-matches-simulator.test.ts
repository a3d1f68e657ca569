// The same stories through the simulator, and through PostgreSQL, Temporal and a worker whose clock the test sets.
import { expect, test } from "vitest";
import { event, plan, schedule, task } from "../index.ts";
import { transact } from "../operations/runtime/transact.ts";
import { projectNamed } from "../rules/catalog/lookup.ts";
import { parseRunId } from "../rules/ledger/ids.ts";
import { enforceLimits } from "../rules/triggers/limits.ts";
import { act } from "../simulation/act.ts";
import { Behaviours } from "../simulation/behaviours.ts";
import { runScenario } from "../simulation/run-scenario.ts";
import { readScenario } from "../simulation/scenario.ts";
import { scheduleId } from "../temporal/ids.ts";
import { startEngine } from "./support/engine.ts";
import { linesOf, STORIES, workOf } from "./support/stories.ts";

// Far enough ahead that the sweep, which goes by the real time, finds nothing overdue. The days fall as in 2027.
const YEAR = 2083;
const on = (day: number, time = "00:00") => `${YEAR}-03-${String(day).padStart(2, "0")}T${time}:00Z`;
const day = (number: number) => on(number).slice(0, 10);
const daily = (at: string) => schedule(`at-${at.replace(":", "")}`, { every: "day", at });

const TIMED_STORIES = {
  "failures, retries and a rerun through a diamond": (run) => {
    const a = task("a", { on: daily("01:00"), run });
    const [b, c] = ["b", "c"].map((name) => task(name, { after: [a], run }));
    const declarations = [
      task("d", { after: [b, c], run }),
      task("alarm", { after: [a.failed], run }),
      task("tidy", { after: [a.always], run }),
    ];
    return {
      declarations,
      scenario: {
        from: on(1),
        to: on(2, "12:00"),
        runs: [
          { task: "a", period: day(1), number: 1, fails: true },
          { task: "c", takes: "7m" },
        ],
        steps: [
          { at: on(1, "01:19"), retry: "a", period: day(1) },
          { at: on(2, "04:00"), retry: "a", period: day(1), downstream: "all" },
        ],
      },
    };
  },
  "timed judgment, waiting, expiry and a queue": (run) => {
    const rates = event("rates", { cycle: "day", validFor: "2h" });
    const [slow, seven] = [task("slow", { on: daily("06:00"), run }), daily("07:00")];
    const declarations = [
      task("timed", { on: seven, after: [slow], ifNotReady: "skip", run }),
      task("patient", { on: seven, after: [slow], run }),
      task("priced", { on: seven, after: [rates], waitAtMost: "3h", run }),
      task("each", { after: [event("file", {})], run }),
    ];
    const files = ["09:00", "09:01", "09:02"].map((time) => ({ at: on(1, time), event: "file" }));
    return {
      declarations,
      scenario: {
        from: on(1),
        to: on(2, "12:00"),
        runs: [
          { task: "slow", period: day(1), takes: "65m" },
          { task: "each", takes: "10m" },
        ],
        steps: [
          { at: on(1, "06:59"), event: "rates", period: day(1) },
          { at: on(2, "04:00"), event: "rates", period: day(2) },
          ...files,
        ],
      },
    };
  },
  "latest matching, with and without reuse": (run) => {
    const after = [task("a", { on: daily("01:00"), run }), task("b", { on: daily("02:00"), run })];
    const declarations = [
      task("once", { after, match: "latest", run }),
      task("reused", { after, match: "latest", reuse: true, run }),
    ];
    return { declarations, scenario: { from: on(1), to: on(4) } };
  },
  "hours feeding a day on which the clocks change": (run) => {
    const hours = schedule("hours", {
      every: "hour",
      step: 4,
      between: ["02:00", "22:00"],
      timeZone: "America/New_York",
    });
    const declarations = [
      plan("p", {
        groups: (group) =>
          void group("day", {
            tasks: [task("daily", { run })],
            after: [group("hours", { tasks: [task("hourly", { run })], on: hours })],
            cycle: "day",
          }),
      }),
    ];
    return {
      declarations,
      config: { timeZone: "America/New_York" },
      scenario: { from: on(14, "05:00"), to: on(15, "05:00") },
    };
  },
  "pausing, overlap, a pool and a backfill": (run) => {
    const often = schedule("often", { every: "minute", step: 5, between: ["10:00", "10:20"] });
    const filled = task("filled", { pool: "one", run });
    const declarations = [
      task("held", { on: often, run }),
      task("skipping", { on: often, overlap: "skip", run }),
      task("follower", { after: [filled], pool: "one", priority: "high", run }),
    ];
    return {
      declarations,
      config: { pools: { one: 1 } },
      scenario: {
        from: on(5, "09:00"),
        to: on(5, "13:00"),
        runs: [
          { task: "skipping", takes: "7m" },
          { task: "filled", takes: "3m" },
        ],
        steps: [
          { at: on(5, "10:02"), pause: "held" },
          { at: on(5, "10:33"), resume: "held", held: "latest" },
          { at: on(5, "11:00"), run: "filled", period: day(4) },
          { at: on(5, "11:01"), run: "follower", period: day(4) },
          { at: on(5, "12:00"), backfill: "filled", from: day(1), through: day(3) },
        ],
      },
    };
  },
};

test.for(Object.entries(TIMED_STORIES))("%s", async ([, story]) => {
  const working = new Map<string, { endsAt: number; end(): void }>();
  const behaviours = new Behaviours();
  const node = ({ runId }) =>
    new Promise<void>((resolve, reject) => {
      const run = parseRunId(runId);
      const { takesMs, fails } = behaviours.of(services.store.knownCatalog.tasks.get(run.taskId), run as never);
      working.set(runId, { endsAt: now + takesMs, end: fails ? () => reject(new Error("As told.")) : resolve });
    });
  const { declarations, scenario: written, config } = story(node) as never as { declarations; scenario; config };
  const scenario = readScenario(written);
  let now = scenario.from;
  const engine = await startEngine(declarations, { config, clock: () => now });
  const { services, project, sql } = engine;
  const { tasks } = projectNamed(await services.store.catalog(), project);
  for (const rule of scenario.runs) behaviours.add(tasks.get(rule.task), rule);

  const busy = () => sql`
    select 1 from tidegate.wakes
    union all select 1 from tidegate.runs where status = 'running' and id <> all (${[...working.keys()]}::text[])
    union all select 1 from tidegate.backfills where status = 'running' and json_array_length(under_way) = 0
    union all select 1 from tidegate.cursors where next_at < ${new Date(ticked + 1)}`;
  const quiet = () => expect.poll(async () => (await busy()).length, { interval: 20 }).toBe(0);
  let ticked = now - 1;
  while (now < scenario.to) {
    for (const [id, { endsAt, end }] of working) if (endsAt === now && working.delete(id)) end();
    await quiet();
    for (const step of scenario.steps.filter(({ at }) => at === now)) {
      await take(engine, step);
    }
    for (const due of await sql`select schedule from tidegate.cursors where next_at <= ${new Date(now)}`) {
      await services.temporal.client.schedule.getHandle(scheduleId(project, due.schedule)).trigger("ALLOW_ALL");
    }
    ticked = now;
    await quiet();
    await transact(services, project, (ledger) => enforceLimits(ledger, project));
    await quiet();
    const [{ next }] =
      await sql`select least((select min(next_at) from tidegate.cursors), (select min(limit_at) from tidegate.runs)) as next`;
    const ahead = [
      next?.getTime(),
      ...scenario.steps.map(({ at }) => at),
      ...[...working.values()].map(({ endsAt }) => endsAt),
    ];
    now = Math.min(scenario.to, ...ahead.filter((at) => at > now));
  }

  const time = (at) => at && new Date(at).toISOString();
  const line = (name, { period, number, status, cause }, startedAt, endedAt) =>
    `${name} ${period} #${number} ${status} ${cause} ${time(startedAt)} ${time(endedAt)}`;
  const { ledger } = runScenario(engine.compiled(declarations).manifest, scenario);
  const simulated = [...ledger.runs.rows()].map((each) =>
    line(ledger.taskOf(each).name, each, each.startedAt, each.endedAt),
  );
  expect(simulated.length).toBeGreaterThan(6);
  expect((await engine.runs()).map((each) => line(each.task, each, each.started_at, each.ended_at)).sort()).toEqual(
    simulated.sort(),
  );
});

test.for(STORIES)("$name", async (story) => {
  const engine = await startEngine(story.declare(workOf(story)));
  for (const step of story.steps) {
    await take(engine, step);
    await engine.settled();
  }
  expect(linesOf(await engine.runs())).toEqual(story.runs);
});

function take({ services, project }, step) {
  return transact(services, project, (ledger) =>
    act({ ledger, project: projectNamed(ledger.catalog, project) } as never, step),
  );
}
