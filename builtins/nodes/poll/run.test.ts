import { mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { memoryServices } from "../../../activities/nodes/memory-services.ts";
import { compile } from "../../../definitions/compile/compile.ts";
import { channel, event, fileArrived, schedule } from "../../../index.ts";
import { periodOfKey } from "../../../rules/time/period.ts";
import { attemptTask } from "../../../test/support/node-attempt.ts";

const on = schedule("often", { every: "minute", step: 5 });

function poller(options) {
  const declared = event("landed", options);
  const services = memoryServices();
  return {
    poll: (key) => attemptTask(declared, { services, period: periodOfKey(key, "UTC") }),
    sent: () => services.sent.map(({ period, payload }) => [period, payload]),
  };
}

test("a poll is a task that skips overlaps, and reports only trouble", () => {
  const ops = channel("ops", { kind: "slack", urlEnv: "OPS_URL" });
  const defaults = { deadline: "06:00", notify: { channel: ops, on: ["success", "failure"] } };
  const { manifest } = compile([event("landed", { cycle: "day", poll: { on, check: () => true } })], {
    config: { defaults },
  });
  expect(manifest.tasks).toMatchObject([
    {
      name: "landed.poll",
      polls: "landed",
      overlap: "skip",
      deadline: null,
      timeoutMs: 600_000,
      notify: [{ channel: "ops", on: ["failure"] }],
      nodes: [{ kind: "poll" }],
    },
  ]);
  expect(manifest.triggers).toMatchObject([{ tasks: ["landed.poll"], on: ["often"] }]);
});

test("yesterday's finding is sent for yesterday, once, and again when it changes", async () => {
  const source = { "2027-02-28": "too old" };
  const { poll, sent } = poller({ cycle: "day", poll: { on, check: ({ period }) => source[period.key] } });
  await poll("2027-03-02T00:00");
  source["2027-03-01"] = { a: 1, b: 2 };
  await poll("2027-03-02T09:00");
  source["2027-03-01"] = { b: 2, a: 1 };
  await poll("2027-03-02T09:05");
  source["2027-03-01"] = source["2027-03-02"] = { a: 3 };
  await poll("2027-03-02T23:55");
  expect(sent()).toEqual([
    ["2027-03-01", { a: 1, b: 2 }],
    ["2027-03-01", { a: 3 }],
    ["2027-03-02", { a: 3 }],
  ]);
});

test.each([
  [{ cycle: "day", timeZone: "Asia/Shanghai" }, undefined, "2027-03-01T16:00", ["2027-03-01", "2027-03-02"]],
  [{ cycle: "day", timeZone: "America/New_York" }, "0s", "2027-03-02", ["2027-03-02"]],
  [{ cycle: "hour" }, "90m", "2027-03-02T01:10", ["2027-03-01T23", "2027-03-02T00", "2027-03-02T01"]],
])("the periods are the event's, in its zone (%#)", async (options, lookBack, key, found) => {
  const { poll } = poller({ ...options, poll: { on, lookBack, check: () => true } });
  expect((await poll(key)).output).toEqual({ found });
});

test("a check that fails for one period does not hold back the next", async () => {
  const check = ({ period }) => period.key === "2027-03-02" || Promise.reject(new Error("corrupt"));
  const { poll, sent } = poller({ cycle: "day", poll: { on, check } });
  expect((await poll("2027-03-02T09:00")).error.message).toBe("The check for 2027-03-01 failed: corrupt");
  expect(sent()).toEqual([["2027-03-02", null]]);
});

test("a queue gets each entry of a list once", async () => {
  const names = ["a"];
  const { poll, sent } = poller({ poll: { on, check: () => names } });
  await poll("2027-03-01T09:00");
  names.push("b");
  await poll("2027-03-02T09:00");
  expect(sent()).toEqual([
    [undefined, "a"],
    [undefined, "b"],
  ]);
});

describe("fileArrived", () => {
  let directory: string;
  beforeEach(() => {
    directory = mkdtempSync(join(tmpdir(), "tidegate-poll-"));
  });
  afterEach(() => {
    vi.restoreAllMocks();
    rmSync(directory, { recursive: true });
  });
  const write = (name, text) => writeFileSync(join(directory, name), text);
  const anHourPasses = () => vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
  const look = (options = {}) => fileArrived({ path: () => "a.csv", stableFor: "30m", ...options })({ directory });

  test("waits until the file has been left alone, whatever time of modification it claims", async () => {
    expect(await look()).toBeUndefined();
    write("a.csv", "id\n1\n");
    utimesSync(join(directory, "a.csv"), 0, 0);
    expect(await look()).toBeUndefined();
    anHourPasses();
    expect(await look()).toEqual({ path: join(directory, "a.csv"), bytes: 5, modifiedAt: "1970-01-01T00:00:00.000Z" });
  });

  test("takes an empty file only with its marker", async () => {
    const marker = (path) => `${path}.done`;
    write("a.csv", "");
    anHourPasses();
    expect([await look(), await look({ marker })]).toEqual([undefined, undefined]);
    write("a.csv.done", "");
    expect(await look({ marker })).toMatchObject({ bytes: 0 });
  });

  test.each(["sftp://user:hunter2@host/a.csv", "s3://bucket/a.csv", "landing/*.csv"])("refuses %s", async (path) => {
    await expect(look({ path: () => path })).rejects.toThrow(/^"(?!.*hunter2).*" is a (URL|pattern)/);
  });

  test("does not trust the marker of an earlier delivery", async () => {
    const marker = () => "done";
    write("a.csv", "old");
    write("done", "");
    expect(await look({ marker })).toMatchObject({ bytes: 3 });
    // The file system's clock moves in steps.
    await expect.poll(() => [write("a.csv", "half of the n"), look({ marker })][1]).toBeUndefined();
  });
});
