import { expect, test, vi } from "vitest";
import { channel, dimension, event, schedule, task } from "../index.ts";
import { runTask } from "../rules/actions/run.ts";
import { periodNamed } from "../rules/catalog/lookup.ts";
import { partitionsOf } from "../rules/partitions/select.ts";
import { operator, startEngine } from "./support/engine.ts";
import { recordingServer } from "./support/http-server.ts";

const DAY = "2027-03-01";

async function webhook(answers: number[] = []) {
  const times: number[] = [];
  const server = await recordingServer((response) => {
    times.push(Date.now());
    response.writeHead(answers.shift() ?? 200).end();
  });
  vi.stubEnv("HOOK_URL", server.url);
  vi.stubEnv("HOOK_SECRET", "a-long-signing-secret");
  const hook = channel("hook", { kind: "webhook", urlEnv: "HOOK_URL", secretEnv: "HOOK_SECRET", perMinute: 120 });
  return { hook, times, messages: () => server.received.map(({ body }) => JSON.parse(body)) };
}

test("notices link to the run, keep to the channel's rate, and outlast a channel that is down", async () => {
  const { hook, times, messages } = await webhook([500]);
  const flaky = task("flaky", {
    notify: [{ channel: hook, on: ["retry", "success"] }],
    retry: { attempts: 2, delay: "1s" },
    run({ attempt }) {
      if (attempt === 1) throw new Error("no luck");
    },
  });
  const engine = await startEngine([flaky], { publicUrl: "https://tidegate.example/" });
  const id = await engine.run("flaky", DAY);
  await expect.poll(() => messages().length).toBe(3);
  expect(await engine.statuses("flaky")).toEqual(["succeeded"]);
  const link = `https://tidegate.example/runs/${id}`;
  expect(
    messages()
      .map(({ kind }) => kind)
      .sort(),
  ).toEqual(["retry", "retry", "success"]);
  expect(messages()[0]).toMatchObject({ kind: "retry", link, text: expect.stringContaining("no luck") });
  expect(times[2] - times[0]).toBeGreaterThanOrEqual(500);
});

test("a missed deadline and a wait that runs out are each reported once, naming what never came", async () => {
  const { hook, messages } = await webhook();
  const engine = await startEngine([]);
  const on = schedule("soon", { once: new Date(Date.now() + 4000).toISOString().slice(0, 19).replace("T", " ") });
  await engine.deploy([
    task("report", {
      on,
      after: [task("upstream", { run: () => 1 })],
      deadline: { after: "1s" },
      waitAtMost: "4s",
      notify: hook,
      run: () => 1,
    }),
  ]);
  await expect.poll(() => messages().map(({ kind }) => kind)).toEqual(["deadline", "timeout"]);
  for (const { text } of messages()) expect(text).toMatch(/upstream \S+ has not run/);
  expect(await engine.runs("report")).toMatchObject([{ status: "failed", started_at: null }]);
});

test("a poll sends each finding once, and a node's event is for its run's period", async () => {
  const done = event("done", { cycle: "day" });
  const on = schedule("yearly", { every: "year", months: [1], on: 1 });
  const landed = event("landed", { cycle: "day", poll: { on, check: ({ period }) => period.key === DAY } });
  const engine = await startEngine([
    task("load", { after: [landed], run: ({ send }) => send(done) }),
    task("report", { after: [done], run: () => 1 }),
  ]);
  await engine.run("landed.poll", DAY);
  await engine.run("landed.poll", DAY);
  await engine.reaches("landed.poll", ["succeeded", "succeeded"]);
  await engine.reaches("report", ["succeeded"]);
  const sent = await engine.sql`select split_part(event, '/', 2) as event, period from tidegate.occurrences order by 1`;
  expect([...sent]).toEqual([
    { event: "done", period: DAY },
    { event: "landed", period: DAY },
  ]);
});

test.each([
  ["no dimension", undefined],
  ["a dimension", dimension("tenant", { values: ["a"] })],
])("with %s, why puts a missing event down to its poll, for as long as that fails", async (_, per) => {
  let isDown = true;
  const on = schedule("yearly", { every: "year", months: [1], on: 1 });
  const check = () => (isDown ? Promise.reject(new Error("Wrong password.")) : null);
  const engine = await startEngine([
    task("load", { after: event("landed", { cycle: "day", per, poll: { on, check } }), per, run: () => 1 }),
  ]);
  async function causesAfterPoll() {
    await engine.act("landed.poll", (ledger, poll) =>
      runTask(ledger, operator, partitionsOf(poll)[0], periodNamed(poll, DAY), {}),
    );
    await engine.settled();
    return (await engine.why("load", DAY)).rootCauses;
  }
  expect(await causesAfterPoll()).toMatchObject([
    { code: "failed", summary: expect.stringContaining("Wrong password") },
  ]);
  isDown = false;
  expect(await causesAfterPoll()).toMatchObject([{ code: "event-missing" }]);
});
