// The ledger's defences, on a real database: racing writers, locks, and rounds of loading.
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { event, externalTask, schedule, task } from "../index.ts";
import { transact } from "../operations/runtime/transact.ts";
import { unlimited } from "../rules/actions/actor.ts";
import { startBackfill } from "../rules/actions/backfill.ts";
import { overrideTask } from "../rules/actions/pause.ts";
import { periodsInRange } from "../rules/actions/range.ts";
import { markSuccess, runTask } from "../rules/actions/run.ts";
import { eventNamed, periodNamed, taskNamed } from "../rules/catalog/lookup.ts";
import { assertUnderLock, OutsideLock } from "../rules/ledger/ownership.ts";
import { endRun } from "../rules/runs/end.ts";
import { acceptOccurrence } from "../rules/triggers/occurrences.ts";
import { MAX_ROUNDS } from "../store/run-transitions.ts";
import { openApi } from "./support/api.ts";

const DAY = "2020-03-01";
const job = (name, options = {}) => task(name, { ...options, run() {} });

let api: Awaited<ReturnType<typeof openApi>>;
beforeAll(async () => {
  api = await openApi();
});
afterAll(() => api.close());

function on(ledger, project, name, period = DAY) {
  const found = taskNamed(ledger.catalog, { project, name });
  return [ledger, unlimited("test"), found, periodNamed(found, period)] as const;
}

async function roundsOf(project, transition) {
  let rounds = -1;
  await transact(api.services, project, (ledger) => {
    rounds++;
    transition(ledger);
  });
  return rounds;
}

test.each([
  ["runs", "reason", (ledger) => runTask(...on(ledger, "runs", "a"), {})],
  [
    "occurrences",
    "sent_by",
    (ledger) => {
      const landed = eventNamed(ledger.catalog, { project: "occurrences", name: "landed" });
      acceptOccurrence(ledger, landed, { period: DAY, payload: null, sentBy: "test" });
    },
  ],
])("a writer that loses a race for a number in %s fails, and overwrites nothing", async (table, column, write) => {
  const { sql } = api.services.store;
  await api.deploy(table, [job("a"), event("landed", { cycle: "day" })]);
  await transact(api.services, table, write);
  const isOurs = table === "runs" ? "project = 'runs'" : "event = 'occurrences/landed'";

  // The rival takes number 2 without the lock, and commits once the ledger has chosen the same number.
  const rival = await sql.reserve();
  await rival`begin`;
  await rival.unsafe(`update tidegate.${table} set number = 2, ${column} = 'rival' where ${isOurs}`);
  const lost = expect(transact(api.services, table, write)).rejects.toMatchObject({ constraint_name: `${table}_pkey` });
  const blocked = () =>
    sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  while ((await blocked()).length === 0) await setTimeout(10);
  await rival`commit`;
  rival.release();

  await lost;
  const stored = await sql.unsafe(`select number, ${column} as writer from tidegate.${table} where ${isOurs}`);
  expect(stored).toEqual([{ number: 2, writer: "rival" }]);
});

test("rows of another project are changed only under the lock of all, even after a deploy unlinks it", async () => {
  await api.deploy("source", [job("a")]);
  await api.deploy("reader", [job("b", { after: externalTask("source", "a") })]);
  await api.act("mark-success", { tasks: ["source/a"], period: DAY, downstream: "none" });
  await api.act("mark-success", { tasks: ["reader/b"], period: DAY });
  await api.deploy("reader", [job("b")]);

  const { sql } = api.services.store;
  const locksHeld = (tx) => [
    tx`create table held as select mode from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()`,
  ];
  const rerun = (ledger, changes) => {
    runTask(...on(ledger, "source", "a"), {});
    return () => assertUnderLock(ledger.catalog, "source", changes());
  };
  const assertion = await api.services.store.inspect(rerun);
  expect(assertion).toThrow(OutsideLock);
  expect(assertion).toThrow('changed runs of project "reader"');

  await transact(api.services, "source", rerun, locksHeld);
  // A project's lock would come with a shared hold on the lock of all.
  expect(await sql`select mode from held`).toEqual([{ mode: "ExclusiveLock" }]);
  expect(await sql`select stale from tidegate.runs where project = 'reader'`).toEqual([{ stale: true }]);
  expect(await sql`select from tidegate.runs where project = 'source'`).toHaveLength(2);
});

test("a chain of 300 tasks is marked stale in a few rounds", async () => {
  const tasks = [job("t0")];
  while (tasks.length < 300) tasks.push(job(`t${tasks.length}`, { after: tasks.at(-1) }));
  await api.deploy("chain", tasks);
  await transact(api.services, null, (ledger) => {
    for (const { name } of tasks) markSuccess(...on(ledger, "chain", name), "none");
  });
  expect(await roundsOf("chain", (ledger) => runTask(...on(ledger, "chain", "t0"), {}))).toBeLessThan(10);
  expect(await api.services.store.sql`select from tidegate.runs where project = 'chain' and stale`).toHaveLength(299);
});

test("a chain of dry runs that each wait for the previous period is released in a few rounds", async () => {
  await api.deploy("dry", [job("a", { on: schedule("daily", { every: "day", at: "01:00" }), afterPrevious: true })]);
  const days = Array.from({ length: 200 }, (_, day) => new Date(Date.UTC(2020, 2, 1 + day)).toISOString().slice(0, 10));
  const [first] = await transact(api.services, null, (ledger) =>
    days.map((day) => runTask(...on(ledger, "dry", "a", day), {})),
  );
  await api.end(`${first.taskId}_${DAY}_1`, "failed");
  await transact(api.services, null, (ledger) => overrideTask(ledger, ledger.taskOf(first), { mode: "dry-run" }));
  expect(await roundsOf("dry", (ledger) => markSuccess(...on(ledger, "dry", "a")))).toBeLessThan(20);
  expect(await api.services.store.sql`select from tidegate.runs where project = 'dry' and dry`).toHaveLength(199);
});

test("a backfill passes a long row of blocked periods in a few rounds", async () => {
  await api.deploy("blocked", [job("b", { after: job("a") })]);
  const range = { from: "2020-01-01", through: "2020-12-31" };
  await transact(api.services, null, (ledger) => {
    const [, actor, a] = on(ledger, "blocked", "a");
    for (const period of periodsInRange(a, range.from, range.through))
      endRun(ledger, runTask(ledger, actor, a, period, {}), "failed", "boom");
  });
  const backfill = (ledger) => {
    const [, actor, b] = on(ledger, "blocked", "b");
    startBackfill(ledger, actor, b, range);
  };
  expect(await roundsOf("blocked", backfill)).toBeLessThan(10);
  expect((await api.get("/v1/backfills")).items).toMatchObject([{ status: "finished", blocked: 366 }]);
});

test("a transition that uses up its rounds is refused alone, and shows in the metrics", async () => {
  await api.deploy("rounds", [job("a")]);
  const gauge = async () => /^tidegate_load_rounds_max\{project="rounds"\} (\d+)/m.exec(await api.get("/metrics"))[1];
  expect(await gauge()).toBe("0");
  const endless = (ledger) => {
    runTask(...on(ledger, "rounds", "a", "2020-01-01"), {});
    for (let key = 0; !ledger.isIncomplete; key++) ledger.receipts.by.key.find(`missing ${key}`);
  };
  const outcomes = await Promise.allSettled([
    transact(api.services, "rounds", endless),
    transact(api.services, "rounds", (ledger) => runTask(...on(ledger, "rounds", "a"), {})),
  ]);
  expect(outcomes).toMatchObject([{ reason: { kind: "too-large" } }, { status: "fulfilled" }]);
  expect(await api.services.store.sql`select period from tidegate.runs where project = 'rounds'`).toEqual([
    { period: DAY },
  ]);
  expect(await gauge()).toBe(String(MAX_ROUNDS));
});
