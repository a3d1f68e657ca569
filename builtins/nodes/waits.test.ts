import { describe, expect, test } from "vitest";
import { z } from "zod";
import { channel, schedule, task } from "../../index.ts";
import { faultsOf } from "../../test/support/node-attempt.ts";
import { runTask, simulate } from "../../testing.ts";

const period = "2027-03-01";
const taskOf = (kind, settings) => task("t", { nodes: (node) => void node[kind]("n", settings) });
const run = (kind, settings, options = {}) =>
  runTask(taskOf(kind, settings), { period, fastForward: true, ...options });

/** A service whose jobs answer each check with the next of `answers`, and then go on running. */
function service(...answers) {
  const calls = [];
  const keys = [];
  const job = {
    submit: ({ idempotencyKey }) => {
      calls.push("submit");
      return `j${keys.push(idempotencyKey)}`;
    },
    check: (context) => {
      const answer = answers.shift();
      return typeof answer === "function" ? answer(context) : answer;
    },
    cancel: ({ job }) => void calls.push(`cancel ${job}`),
  };
  return { calls, keys, job };
}

const unreachable = () => Promise.reject(new Error("ECONNRESET"));

describe("job", () => {
  test("is submitted once, and outlasts checks that cannot reach it", async () => {
    const { job, calls } = service(undefined, unreachable, unreachable, ({ job }) => ({ job }));
    const { outputs, nodes, logs } = await run("job", job);
    expect([outputs.n, nodes.n.attempts, calls]).toEqual([{ job: "j1" }, 1, ["submit"]]);
    expect(logs.map(({ message }) => message)).toEqual(["Submitted job j1.", expect.stringContaining("ECONNRESET")]);
  });

  test("that has failed is not cancelled, and its retry has another key", async () => {
    const { job, calls, keys } = service(({ fail }) => fail("out of memory"), null);
    const { status } = await run("job", { ...job, retry: { attempts: 2 } });
    expect([status, calls, new Set(keys).size]).toEqual(["succeeded", ["submit", "submit"], 2]);
  });

  test("that times out is cancelled before it is retried", async () => {
    const { job, calls } = service();
    const { reason } = await run("job", { ...job, every: "25m", timeout: "1h", retry: { attempts: 2 } });
    expect(reason).toContain("timed out after 1h, waiting for job j2");
    expect(calls).toEqual(["submit", "cancel j1", "submit", "cancel j2"]);
  });

  test.each([() => undefined, () => "done", unreachable])(
    "has failed even if check catches its own fail",
    async (then) => {
      const { job } = service(({ fail }) => Promise.resolve("dead").then(fail).catch(then));
      expect((await run("job", { ...job, timeout: "1h" })).reason).toContain("The job failed: dead");
    },
  );

  test("uses up the task's timeout in fast forward, after the waits before it but not those beside it", async () => {
    const play = async (isAfter) => {
      const { job, calls } = service(undefined, null);
      const nodes = (node) => {
        const nap = node.sleep("nap", { for: "40m" });
        node.job("job", { ...job, every: "20m", after: isAfter ? { nap } : {} });
      };
      const { reason } = await runTask(task("t", { timeout: "50m", nodes }), { period, fastForward: true });
      return [reason, calls];
    };
    expect(await play(true)).toEqual(["It timed out after 50m.", ["submit", "cancel j1"]]);
    expect(await play(false)).toEqual([null, ["submit"]]);
  });

  test("that cannot be cancelled is not retried, and says so", async () => {
    const { job, calls } = service();
    const { reason } = await run("job", { ...job, cancel: unreachable, timeout: "1m", retry: { attempts: 2 } });
    expect(reason).toMatch(/timed out.*could not cancel job j1, which may still run: ECONNRESET/);
    expect(calls).toEqual(["submit"]);
  });

  test("is given up once it has been unreachable for too long", async () => {
    const { job, calls } = service();
    const { reason } = await run("job", { ...job, check: unreachable, every: "20m" });
    expect([reason, calls]).toEqual([expect.stringMatching(/unreachableFor.*ECONNRESET/), ["submit", "cancel j1"]]);
  });

  test("that is terminated during submit is cancelled, before finally runs", async () => {
    const { job, calls } = service();
    const stop = new AbortController();
    const submit = (context) => {
      stop.abort();
      return job.submit(context);
    };
    const declared = task("t", {
      nodes(node) {
        const spark = node.job("spark", { ...job, submit });
        node("next", { after: { spark: spark.always }, run: () => void calls.push("next") });
        node("down", { finally: true, run: () => void calls.push("finally") });
      },
    });
    const { status, nodes } = await runTask(declared, { period, signal: stop.signal });
    expect([status, nodes.spark.status, calls]).toEqual([
      "terminated",
      "terminated",
      ["submit", "cancel j1", "finally"],
    ]);
  });

  test.each([
    ["submit returned nothing", { submit: () => {} }],
    ["over 64 KiB", { submit: () => "x".repeat(70_000) }],
    ["check gave false", { check: () => false }],
    ["output cannot be used", { check: () => ({ rows: "many" }), output: z.object({ rows: z.int() }) }],
    ["Only a callback can finish", { check: undefined, callback: true }],
  ])("fails with: %s", async (words, settings) => {
    expect((await run("job", { ...service().job, ...settings })).reason).toContain(words);
  });

  test("needs a check or a callback", () => {
    expect(faultsOf(taskOf("job", { submit: () => 1 }))).toContain("Give check, or callback: true");
  });
});

describe("sleep", () => {
  test.each([
    ["02:00", "1h", "2027-03-28T04:00"],
    ["02:00", "5h", "2027-03-28T06:00"],
    ["23:00", "1h", "2027-03-29T04:00"],
  ])("until 06:00, in a run due at %s that first takes %s, ends at %s UTC", (at, takes, endsAt) => {
    const nightly = task("nightly", {
      on: schedule("s", { every: "day", at, timeZone: "Europe/Berlin" }),
      nodes: (node) => void node.sleep("b", { after: { a: node.sleep("a", { for: takes }) }, until: "06:00" }),
    });
    const [first] = simulate([nightly], { from: "2027-03-27T23:00Z" }).advance("2d").runs(nightly);
    expect(new Date(first.endedAt).toISOString().slice(0, 16)).toBe(endsAt);
  });

  test("is skipped without a server, but counts towards its timeout", async () => {
    const { status, logs } = await run("sleep", { for: "2h" }, { fastForward: false });
    expect([status, logs[0].message]).toEqual(["succeeded", expect.stringContaining("would wait 2h")]);
    expect((await run("sleep", { for: "2h", timeout: "1h" })).reason).toContain("timed out");
  });

  test("does not wait for an instant that has passed, and refuses one without an offset", async () => {
    expect(await run("sleep", { until: "2020-01-01T06:00Z" })).toMatchObject({ status: "succeeded", logs: [] });
    expect((await run("sleep", { until: () => "2099-01-01T06:00" })).reason).toContain("not an instant");
    expect(faultsOf(taskOf("sleep", {}))).toContain("either for or until");
  });
});

test("a loop's delay is a wait, and each condition is asked once", async () => {
  const asked = [];
  const condition = ({ state }) => asked.push(state) < 4;
  const { outputs } = await run("while", { initial: 0, condition, run: ({ state }) => state + 1, delay: "1h" });
  expect([outputs.n, asked]).toEqual([3, [0, 1, 2, 3]]);
});

test("an approval takes the decision that it is given, and is never assumed", async () => {
  const settings = { show: () => ({ total: 5 }), channel: channel("c", { kind: "slack", urlEnv: "U" }) };
  const approved = await run("approval", settings, { approvals: { n: true } });
  expect(approved).toMatchObject({ status: "succeeded", notified: [{ text: expect.stringContaining('"total": 5') }] });
  const retry = { attempts: 3 };
  expect((await run("approval", { retry }, { approvals: { n: false } })).nodes.n).toMatchObject({ attempts: 1 });
  expect((await run("approval", {})).reason).toContain("--approve NODE");
});

test("an approval for a node that does not exist is refused", async () => {
  await expect(run("approval", {}, { approvals: { m: true } })).rejects.toThrow('has no node "m"');
});
