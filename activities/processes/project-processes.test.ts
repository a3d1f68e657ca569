// Real child processes, on a project of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder, writeFiles } from "../../definitions/load/scratch-folder.fixture.ts";
import { StopReason } from "../../rules/nodes/stop-reason.ts";
import { jobOf } from "../../test/support/node-attempt.ts";
import { memoryServices } from "../nodes/memory-services.ts";
import { ProjectProcesses } from "./project-processes.ts";

const POLL_OPTIONS = { timeout: 30_000 };
const TASKS = `
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { channel, event, task } from "tidegate";
import { defineChannel, defineNodeKind } from "tidegate/extend";
import { z } from "zod";

const opened = async ({ params, log, signal }) => {
  log(process.pid);
  while (!existsSync(params.gate)) await sleep(10, null, { signal });
  return process.pid;
};
const after = (act) => async (context) => act(await opened(context));
const spin = () => { for (;;); };
const landed = event("landed", {});
const slotted = defineNodeKind({ name: "slotted", options: z.object({}), load: async () => ({
  run: ({ services, context }) => services.takeSlot("db", 1).then(() => opened(context)),
}) });
const fatal = defineChannel({ name: "fatal", perMinute: 1, options: z.object({}), load: async () => ({ send: () => process.exit(3) }) });
const busy = defineChannel({ name: "busy", perMinute: 1, options: z.object({}), load: async () => ({
  async send({ message }) {
    if (message.kind === "failure") throw Object.assign(new Error("later"), { retryAfterMs: 9000 });
    return { refused: ["ana"] };
  },
}) });

export default [
  task("pid", { run: () => process.pid, notify: [channel("ops", { kind: fatal }), channel("pager", { kind: busy })] }),
  task("script", { nodes: (node) => node.shell("run", { file: "load.sh" }) }),
  task("wait", { run: opened }),
  task("reason", { run: (context) => opened(context).catch(() => context.log(context.signal.reason.kind, context.signal.reason.name)) }),
  task("once", { idempotent: false, run: opened }),
  task("exit", { run: after(() => process.exit(0)) }),
  task("spin", { run: after(spin) }),
  task("orphan", { run({ log }) { log(process.pid); log(spawn("sleep", ["60"]).pid); spin(); } }),
  task("heap", { isolate: { memory: "256MiB" }, run() { for (const all = []; ; ) all.push(new Array(1e5).fill(all.length)); } }),
  task("leftover", { run() { setTimeout(() => {}, 60_000); return process.pid; } }),
  task("unawaited", { run() { ["a"].forEach(async (row) => { throw new Error(row + " was refused"); }); } }),
  task("late", { run() { sleep(200).then(() => { throw new Error("too late"); }); } }),
  task("callback", { run: ({ signal }) => { setTimeout(() => JSON.parse("{"), 1); return sleep(60_000, null, { signal }); } }),
  task("slot", { nodes: (node) => node.use(slotted)("run", {}) }),
  task("services", { async run({ log, secret, send, upstream }) {
    log("the key is", secret("SHOP"));
    console.log("printed", secret("SHOP"));
    await send(landed, { payload: secret("SHOP") });
    await upstream({ project: null, name: "wait" });
  } }),
];`;

let folder: string;
let code: ProjectProcesses;
let gates = 0;

beforeAll(async () => {
  vi.stubEnv("SHOP", "key-of-the-shop");
  folder = mkdtempSync(join(tmpdir(), "tidegate-pool-"));
  writeFiles(folder, { "definitions/tasks.ts": TASKS, "definitions/load.sh": "true" });
  code = await ProjectProcesses.open(folder, () => {}, { cores: 1, processes: 4 });
  // Every later process must still run the code that the first one loaded.
  writeFiles(folder, { "definitions/tasks.ts": "this is no longer TypeScript" });
  rmSync(join(folder, "definitions/load.sh"));
});
afterAll(async () => {
  await code.close();
  rmSync(folder, { recursive: true });
});

function start(task, changes = {}, given = {}) {
  const services = memoryServices(given);
  const gate = join(folder, `gate-${++gates}`);
  const [node] = code.manifest.tasks.find(({ name }) => name === task).nodes;
  const outcome = code.runNode(task, node, jobOf(task, node.name, { params: { gate }, ...changes }), services);
  const open = () => {
    writeFileSync(gate, "");
    return outcome;
  };
  const pid = () => vi.waitUntil(() => Number(services.logs[0]?.message), { ...POLL_OPTIONS, interval: 5 });
  return { outcome, services, open, pid };
}

function isAlive(pid) {
  try {
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

test("a node runs in a warm process, and reaches the worker's services", async () => {
  const { output: pid } = await start("pid").outcome;
  expect(pid).not.toBe(process.pid);
  expect((await start("pid").outcome).output).toBe(pid);

  const printed = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => printed.mockRestore());
  const { outcome, services } = start("services", {}, { upstream: () => Promise.reject(new Error("No such run.")) });
  expect((await outcome).error.message).toBe("No such run.");
  expect(services.logs[0].message).toBe("the key is [redacted]");
  expect(services.sent).toMatchObject([{ payload: "key-of-the-shop", secrets: ["key-of-the-shop"] }]);
  await expect.poll(() => printed.mock.calls.join()).toContain("printed [redacted]");
});

test("an error that nothing catches fails the node that caused it, and not the one beside it", async () => {
  const bystander = start("wait");
  const pid = await bystander.pid();
  expect((await start("unawaited").outcome).error.message).toBe("Nothing awaited or caught this error: a was refused");
  expect((await start("callback").outcome).error.message).toMatch(/^Nothing awaited or caught this error: .*JSON/);
  expect(await bystander.open()).toMatchObject({ status: "succeeded", output: pid });
});

test("work that fails after its node has ended is written to that node's log", async () => {
  const { outcome, services } = start("late");
  await outcome;
  await expect
    .poll(() => services.logs.at(-1)?.message, { timeout: 30_000 })
    .toMatch(/did not await failed: .*too late/);
});

test("an exit interrupts the nodes that share the process, and alone the culprit fails", async () => {
  const bystander = start("wait");
  const culprit = start("exit");
  const careful = start("once");
  expect(await culprit.pid()).toBe(await bystander.pid());
  const carefulPid = await careful.pid();
  const interrupted = { status: "interrupted", reason: expect.stringContaining("process.exit()") };
  expect([await culprit.open(), await bystander.outcome]).toEqual([interrupted, interrupted]);
  expect(await careful.open()).toMatchObject({ status: "succeeded", output: carefulPid });

  const [again, suspect] = [start("wait", { isSuspect: true }), start("exit", { isSuspect: true })];
  await Promise.all([again.pid(), suspect.pid()]);
  expect((await suspect.open()).error.message).toBe("Its process exited with code 0, as after process.exit().");
  expect(suspect.services.logs.at(-1).message).toMatch(/definitions\/tasks.ts:\d+/);

  // From now on it is set apart, and a limit holds across processes.
  expect((await again.open()).status).toBe("succeeded");
  const [holder, later] = [start("slot"), start("exit")];
  expect(await later.pid()).not.toBe(await holder.pid());
  const second = start("slot", { isSuspect: true });
  expect((await later.open()).status).toBe("failed");
  const secondEnded = second.open();
  await start("once").open();
  expect(second.services.logs).toEqual([]);
  await holder.open();
  expect((await secondEnded).status).toBe("succeeded");
});

test("a node that spins is killed at its timeout with all that it started, while other nodes run", async () => {
  const spinner = start("orphan", { timeLeftMs: 500 });
  const pid = await spinner.pid();
  const other = await start("pid").outcome;
  expect(other).toMatchObject({ status: "succeeded", output: expect.not.toBeOneOf([pid]) });
  expect((await spinner.outcome).error).toEqual({
    message: expect.stringContaining("event loop busy"),
    timedOut: true,
  });
  expect(spinner.services.logs.slice(0, 2).map(({ message }) => isAlive(message))).toEqual([false, false]);
});

test("a node is stopped by its signal, or killed if it cannot see it", async () => {
  const stop = new AbortController();
  const [spinner, waiter] = ["spin", "once"].map((task) => start(task, {}, { signal: stop.signal }));
  const pids = await Promise.all([spinner.pid(), waiter.pid()]);
  void spinner.open();
  await start("once").open();
  stop.abort();
  expect([await spinner.outcome, await waiter.outcome]).toEqual([{ status: "stopped" }, { status: "stopped" }]);
  expect(pids.map(isAlive)).toEqual([false, true]);
});

test("a node learns why it must stop", async () => {
  const stop = new AbortController();
  const stopped = start("reason", {}, { signal: stop.signal });
  await stopped.pid();
  stop.abort(new StopReason("shutdown"));
  await stopped.outcome;
  expect(stopped.services.logs.at(-1).message).toBe("shutdown AbortError");
});

test("an isolated node fails at its memory limit", async () => {
  expect((await start("heap").outcome).error.message).toBe("Its process ran out of memory (its limit is 256 MiB).");
});

test("a node that is not idempotent keeps away from the timers that another has left", async () => {
  const { output: pid } = await start("leftover").outcome;
  expect(await start("once").open()).toMatchObject({ status: "succeeded", output: expect.not.toBeOneOf([pid]) });
});

test("a project's own channel runs in a node process too", async () => {
  const message = { id: "1", kind: "failure", project: "p", task: "t", period: "", title: "", text: "", link: null };
  await expect(code.deliver(code.manifest.channels[0], message)).rejects.toThrow("exited with code 3");
  const [, pager] = code.manifest.channels;
  await expect(code.deliver(pager, message)).rejects.toMatchObject({ retryAfterMs: 9000 });
  expect(await code.deliver(pager, { ...message, kind: "success" })).toEqual({ refused: ["ana"] });
});

test("a project that cannot be loaded is refused with its faults", async () => {
  const broken = scratchFolder({ "definitions/a.ts": '\nthrow new Error("broken");' });
  await expect(ProjectProcesses.open(broken, () => {})).rejects.toMatchObject({
    faults: [{ file: "definitions/a.ts", line: 2 }],
  });
});

test("a process that spins dies with its worker, even by kill -9", async () => {
  const project = scratchFolder({ "definitions/a.ts": "console.log(process.pid); for (;;);" });
  const program = `import(${JSON.stringify(join(import.meta.dirname, "project-processes.ts"))})
    .then(({ ProjectProcesses }) => ProjectProcesses.open(process.argv[1], () => {}))`;
  const worker = spawn(process.execPath, ["--import=tsx", "-e", program, project]);
  const pid = Number.parseInt(String(await once(worker.stderr, "data")), 10);
  expect(isAlive(pid)).toBe(true);
  worker.kill("SIGKILL");
  await expect.poll(() => isAlive(pid), POLL_OPTIONS).toBe(false);
});
