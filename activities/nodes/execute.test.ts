import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { compile } from "../../definitions/compile/compile.ts";
import { channel, event, externalTask, task } from "../../index.ts";
import { attemptNode, attemptTask } from "../../test/support/node-attempt.ts";
import { guarded } from "./guarded-services.ts";
import { memoryServices } from "./memory-services.ts";
import { readSecret } from "./secrets.ts";

const attempt = (run, options?) => attemptTask(task("t", { run }), options);

afterEach(() => vi.unstubAllEnvs());

describe("the context", () => {
  test("has the period, and the parameters with their defaults", async () => {
    const declared = task("t", {
      params: z.object({ region: z.string().default("eu"), limit: z.number() }),
      run: ({ period, params, attempt, idempotencyKey }) => [
        period.format("yyyyMMdd"),
        params,
        attempt,
        idempotencyKey,
      ],
    });
    expect((await attemptTask(declared, { params: { limit: 3 } })).output).toEqual([
      "20270301",
      { region: "eu", limit: 3 },
      1,
      "key-1",
    ]);
    expect((await attemptTask(declared, { params: { limit: "3" } })).error.message).toBe(
      "params.limit must be a number",
    );
  });

  test("has input from the edges that were taken", async () => {
    const error = { message: "no", timedOut: false };
    const results = new Map([
      ["a", { status: "succeeded", output: "full", error: null }],
      ["b", { status: "failed", output: undefined, error }],
    ]);
    const { output } = await attemptNode(
      (node) => {
        const a = node.branch("a", { cases: ["full", "part"], choose: () => "full" });
        const b = node("b", { run() {} });
        const after = { full: a.when("full"), part: a.when("part"), b, failed: b.failed, always: b.always };
        node("c", { after, join: "any", run: ({ input }) => input });
      },
      { results },
    );
    expect(output).toEqual({ full: "full", failed: error, always: { status: "failed", error } });
  });

  test("gives the newest payload, or says that there is none", async () => {
    const landed = event("landed", {
      cycle: "day",
      payload: z.object({ n: z.number(), unit: z.string().default("kg") }),
    });
    const occurrences = [1, 2].map((n) => ({
      event: { project: "default", name: "landed" },
      period: `2027-03-0${n}`,
      payload: { n },
    }));
    const run = (context) => context.event(landed);
    expect((await attempt(run, { occurrences })).output).toEqual({ n: 2, unit: "kg" });
    expect((await attempt(run)).error.message).toContain('No occurrence of the event "landed"');
  });

  test("reads the runs of another project's task", async () => {
    const services = memoryServices({ upstream: async (asked) => [{ outputs: asked }] });
    const { output } = await attempt(({ upstream }) => upstream(externalTask("crm", "users")), { services });
    expect(output).toEqual([{ outputs: { project: "crm", name: "users" } }]);
  });

  test("sends each occurrence once across attempts, in whatever order", async () => {
    const queue = event("queue", { payload: z.number() });
    const services = memoryServices();
    const sending = (payloads) => (context) => Promise.all(payloads.map((payload) => context.send(queue, { payload })));
    await attempt(sending([1, 1]), { services });
    await attempt(sending([2, 1, 1]), { services, attempt: 2 });
    expect(services.sent.map(({ payload }) => payload)).toEqual([1, 1, 2]);
    expect((await attempt(sending(["1"]))).error.message).toBe("payload must be a number");
  });

  test("logs from the task's level up", async () => {
    const { services } = await attempt(
      ({ log }) => {
        log("hidden");
        log.warn("rows:", { n: 1 });
      },
      { logLevel: "warn" },
    );
    expect(services.logs).toEqual([{ level: "warn", message: "rows: { n: 1 }" }]);
  });
});

describe("a failure", () => {
  test("has its causes in the message, and its stack in the log", async () => {
    const { error, logged } = await attempt(() =>
      Promise.reject(new Error("no load", { cause: new Error("no disk") })),
    );
    expect(error).toEqual({ message: "no load: no disk", timedOut: false });
    expect(logged).toMatch(/^Error: no load\n\s+at .*execute\.test\.ts.*Caused by: Error: no disk/s);
  });

  test.each([
    [undefined, "undefined"],
    [{ code: 7 }, "{ code: 7 }"],
    [new Error("a\0b\ud800"), "a\ufffdb\ufffd"],
    [new Error(`${"x".repeat(3999)}😀`), `${"x".repeat(3999)}\ufffd… [cut]`],
  ])("can be stored whatever was thrown (%#)", async (thrown, message) => {
    const { error, logged } = await attempt(() => Promise.reject(thrown));
    expect(error.message).toBe(message);
    expect(logged).not.toMatch(/[\0\p{Cs}]/u);
  });

  test("names the path of an output that is not JSON", async () => {
    const { error } = await attempt(() => ({ rows: [{ at: new Date() }] }));
    expect(error.message).toBe("output.rows[0].at is an instance of Date, which is not JSON. Use its toISOString().");
  });
});

describe("stopping", () => {
  test("a timeout waits for the node to stop, and discards what it returns", async () => {
    const { error, logged } = await attempt(
      async ({ signal, log }) => {
        await once(signal, "abort");
        await sleep(20);
        log("cleaned up");
        return "half done";
      },
      { timeLeftMs: 300 },
    );
    expect(error).toMatchObject({ timedOut: true });
    expect(logged).toContain("cleaned up");
  });

  test("code that blocks past its time has timed out", async () => {
    const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
    expect((await attempt(block, { timeLeftMs: 50 })).error.timedOut).toBe(true);
  });

  test("a timeout of 30 days does not fire at once", async () => {
    expect((await attempt(() => sleep(20), { timeLeftMs: 30 * 86_400_000 })).status).toBe("succeeded");
  });

  test("a node is not started with no time left, or once terminated", async () => {
    const run = vi.fn();
    expect((await attempt(run, { timeLeftMs: 0 })).error.timedOut).toBe(true);
    expect((await attempt(run, { services: memoryServices({ signal: AbortSignal.abort() }) })).status).toBe("stopped");
    expect(run).not.toHaveBeenCalled();
  });

  test("a function that ignores its signal is abandoned, and can record nothing more", async () => {
    const terminate = new AbortController();
    const services = memoryServices({ signal: terminate.signal });
    let kept: object;
    const { status, logged } = await attempt(
      (context) => {
        kept = context;
        terminate.abort();
        return new Promise(() => {});
      },
      { services, graceMs: 10 },
    );
    expect([status, logged]).toEqual(["stopped", expect.stringContaining("ignored its signal")]);
    kept.log("late");
    await expect(kept.send(event("late"))).rejects.toThrow("has ended");
    expect([services.logs.length, services.sent]).toEqual([1, []]);
  });
});

describe("a secret", () => {
  const address = "postgres://etl:s3cr%2Ft+pw@127.0.0.1/dw";

  test("is kept out of logs and errors, and marked in an output", async () => {
    vi.stubEnv("DW_URL", address);
    const leaked = await attempt(({ secret, log }) => {
      log(secret("DW_URL"));
      return { "s3cr/t+pw": ["as s3cr%2Ft+pw"] };
    });
    expect(leaked.output).toEqual({ "s3cr/t+pw": ["as s3cr%2Ft+pw"] });
    expect(leaked.secrets).toContain("s3cr/t+pw");
    expect(leaked.logged).toBe("[redacted]");
    const failed = await attempt(() => Promise.reject(new Error(`${"x".repeat(3995)}s3cr/t+pw`)));
    expect(failed.error.message + failed.logged).not.toContain("s3cr");
  });

  test("is hidden when it came with an input, or was read straight from the environment", async () => {
    vi.stubEnv("SHOP_API_KEY", "key-of-the-shop");
    vi.stubEnv("PARTITION_KEY", "customer");
    const run = ({ log }) => log("from-upstream", process.env.SHOP_API_KEY, process.env.PARTITION_KEY);
    const { logged } = await attempt(run, { secrets: ["from-upstream"] });
    expect(logged).toBe("[redacted] [redacted] customer");
  });

  test("is kept out of dirty rows", async () => {
    vi.stubEnv("DW_URL", address);
    const given = memoryServices();
    const row = { line: 2, reason: readSecret("DW_URL"), row: ["s3cr/t+pw", "a\0"] };
    await guarded(given, "info", given.signal).services.keepDirtyRows([row]);
    expect(given.dirtyRows).toEqual([{ line: 2, reason: "[redacted]", row: ["[redacted]", "a\ufffd"] }]);
  });

  test("that is not set is named", async () => {
    expect((await attempt(({ secret }) => secret("NO_SUCH"))).error.message).toContain("NO_SUCH is not set");
  });
});

describe("small kinds", () => {
  test("a branch gives its case, and only a declared one", async () => {
    const choosing = (chosen) => attemptNode((node) => node.branch("b", { cases: ["x", "y"], choose: () => chosen }));
    expect((await choosing("y")).output).toBe("y");
    expect((await choosing("z")).error.message).toBe(
      `choose returned 'z', which is not a case. Return one of "x", "y".`,
    );
  });

  test("a join succeeds with no output", async () => {
    const joined = await attemptNode((node) => node.join("j", { after: { a: node("a", { run() {} }) } }));
    expect([joined.status, joined.output]).toEqual(["succeeded", undefined]);
  });

  test("notify queues a message, and brings its channel into the manifest", async () => {
    const ops = channel("ops", { kind: "wecom", urlEnv: "OPS_URL" });
    const declared = task("t", {
      nodes: (node) => void node.notify("n", { channel: ops, title: (c) => c.period.key }),
    });
    expect((await attemptTask(declared)).services.notified).toEqual([
      { channel: "ops", title: "2027-03-01", text: "" },
    ]);
    expect(compile([declared]).manifest.channels).toEqual([
      { name: "ops", kind: "wecom", perMinute: 20, settings: { urlEnv: "OPS_URL" } },
    ]);
  });

  test("invoke is suspended until the run ends, and then follows it", async () => {
    const child = task("child", { run() {} });
    const parent = task("parent", {
      nodes: (node) => void node.invoke("i", { task: child, period: (c) => c.period.shift(-1).key, params: { a: 1 } }),
    });
    const given = (run) => attemptTask(parent, { services: memoryServices({ invoke: async () => run }) });
    const run = { id: "9", period: "2027-02-28", outputs: { run: 1 } };
    const reference = { project: "default", name: "child" };
    const { status, services } = await given(undefined);
    expect([status, services.invoked]).toEqual([
      "suspended",
      [{ task: reference, period: run.period, params: { a: 1 } }],
    ]);
    expect((await given({ ...run, status: "succeeded", reason: null })).output).toEqual(run);
    expect((await given({ ...run, status: "skipped", reason: "overlap" })).error.message).toBe(
      'The run of "child" for 2027-02-28 was skipped: overlap',
    );
    expect(compile([parent]).tasks.get("parent").spec.nodes[0].invokes).toEqual(reference);
  });
});
