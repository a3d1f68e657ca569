// Nothing that needs attention is hidden, and graphs and plans show the periods that are needed.
import { expect, onTestFinished, test, vi } from "vitest";
import { channel, event, plan, schedule, task } from "../index.ts";
import { transact } from "../operations/runtime/transact.ts";
import { beginAttempt, endAttempt } from "../rules/nodes/attempt.ts";
import { closeRun } from "../rules/nodes/step.ts";
import { stopRun } from "../rules/runs/end.ts";
import { DAY } from "../rules/time/days.ts";
import { openApi } from "./support/api.ts";
import { shows, useConsole } from "./support/browser.ts";

const openConsole = useConsole();
const run = () => {};
const minuteOf = (at) => new Date(at).toISOString().slice(0, 16);

async function start(declarations, options = {}) {
  const backend = await openApi(options);
  onTestFinished(() => backend.close());
  await backend.deploy("shop", declarations);
  const ran = async (name, period, status) => {
    const { id } = await backend.post(`/v1/tasks/${name}/runs`, { period });
    await backend.end(id, status);
    return id;
  };
  return { backend, ran, ...(await openConsole(backend.services)) };
}

test("Today counts every open period, and each tile leads to what it counts", async () => {
  const [left, right] = ["left", "right"].map((name) => event(name, { cycle: "hour" }));
  const orders = event("orders");
  const tasks = [
    task("joined", { after: [left, right], run }),
    task("flaky", { run }),
    task("ship", { after: [orders], run }),
  ];
  let offset = -3 * DAY;
  const { backend, ran, page, open, region, link, button } = await start(tasks, { clock: () => Date.now() + offset });
  await ran("flaky", "2024-02-01", "failed");
  offset = 0;

  // One old period waits, and 144 newer ones are settled by hand while their trigger still waits.
  await backend.act("send", { events: [{ event: "left", from: "2024-03-01T23", through: "2024-03-07T23" }] });
  await backend.judge();
  const later = { tasks: ["joined"], from: "2024-03-02T00", through: "2024-03-07T23" };
  await backend.act("mark-success", later);
  await backend.act("send", { events: [{ event: "left", from: "2024-04-01T00", through: "2024-04-05T23" }] });
  for (const status of ["failed", "failed"]) await ran("flaky", "2024-03-01", status);
  await ran("flaky", "2024-03-02", "failed");
  await ran("flaky", "2024-03-02", "succeeded");
  // A queue's later run is for another occurrence, and replaces nothing.
  await backend.act("send", { events: [{ event: "orders" }, { event: "orders" }] });
  await backend.judge();
  const shipping = async () => (await backend.get("/v1/runs?task=ship&status=running&order=asc")).items[0].id;
  await backend.end(await shipping(), "failed");
  await backend.end(await shipping());

  await open("/");
  await shows(region("Waiting"), /^Waiting 100 of 121 .* joined 2024-03-01T23 /);
  await shows(region("Failed"), /^Failed 2 /);
  await button("Show more").click();
  await shows(region("Waiting"), /^Waiting 121 .*2024-04-05T23/);

  await link("121 no run yet").click();
  await region("Failed").waitFor({ state: "detached" });
  await shows(region("Waiting"), /^Waiting 100 of 121 /);
  await link("2 failed").click();
  await shows(region("Runs that pass the filters"), /failed ship .* failed flaky 2024-03-01 #2/);
  expect(await page.locator("tbody tr").count()).toBe(2);
  await page.goto("/runs?status=failed");
  await shows(
    region("Runs that pass the filters"),
    /failed replaced flaky 2024-03-02 #1.* failed replaced flaky 2024-03-01 #1/,
  );
  expect(await page.locator('tbody .status[data-tone="bad"]').count()).toBe(3);
});

test("Late counts every period since the last that settled, and none that was skipped or had nothing to do", async () => {
  const deployedAt = Math.floor(Date.now() / 60_000) * 60_000 - 2 * DAY - 30_000;
  const backend = await openApi({ clock: () => deployedAt });
  onTestFinished(() => backend.close());
  const deadline = { after: "1m" };
  await backend.deploy("shop", [
    task("pulse", { on: schedule("often", { every: "minute" }), deadline, run }),
    task("idle", { after: [event("orders")], deadline, run }),
  ]);
  const minute = (index) => minuteOf(deployedAt + 30_000 + index * 60_000);
  const expectLateFrom = async (first, settled) => {
    const lateAt = (at) => Math.floor((at - deployedAt - 30_000) / 60_000) - settled;
    const fewest = lateAt(Date.now());
    const { late, totals } = await backend.get("/v1/dashboard");
    expect(totals.late).toBeGreaterThanOrEqual(fewest);
    expect(totals.late).toBeLessThanOrEqual(lateAt(Date.now()));
    expect(late.slice(0, first.length).map(({ period }) => period)).toEqual(first.map(minute));
  };
  await expectLateFrom([0, 1], 0);

  // Minute 0 is still running, so it stays although later ones have settled.
  await backend.post("/v1/tasks/pulse/runs", { period: minute(0) });
  await backend.act("mark-success", { tasks: ["pulse"], period: minute(1) });
  const { id } = await backend.post("/v1/tasks/pulse/runs", { period: minute(2000) });
  await backend.end(id, "skipped");
  const { late } = await backend.get("/v1/dashboard?limit=1000");
  expect(late[0].period).toBe(minute(0));
  expect(
    late
      .map(({ period }) => period)
      .filter((key) => key >= minute(1999))
      .slice(0, 2),
  ).toEqual([1999, 2001].map(minute));
});

test("an occurrence shows as it comes and as it expires, though it changes no run", async () => {
  const rates = event("rates", { cycle: "day", validFor: "1h" });
  const { backend, page, open, region } = await start([rates], { clock: () => Date.now() });
  // The page's own timer would hide a change that the server did not announce.
  await page.addInitScript(() => Object.assign(window, { setInterval: () => 0 }));
  await open("/events/shop/rates");
  await region("Occurrences").waitFor();
  await backend.post("/v1/events/rates", { period: "2024-03-01" });
  await shows(region("Occurrences"), "live");
  const { now } = Date;
  const tomorrow = vi.spyOn(Date, "now").mockImplementation(() => now() + DAY);
  onTestFinished(() => tomorrow.mockRestore());
  await shows(region("Occurrences"), "expired");
});

test("a failed run opens on the node that failed it, and its timeline has the node that was stopped", async () => {
  const load = task("load", {
    nodes(node) {
      node("extra", { optional: true, run });
      node("merge", { run });
    },
  });
  const { backend, page, open, region, link } = await start([load]);
  const { id } = await backend.post("/v1/tasks/load/runs", { period: "2024-03-01" });
  await transact(backend.services, null, (ledger) => {
    const running = ledger.run(id);
    const { spec } = ledger.taskOf(running);
    for (const name of ["extra", "merge"]) beginAttempt(ledger, running, spec, name, { digest: null, hasNode: true });
    const error = { message: "No matter", timedOut: false };
    endAttempt(ledger, running, spec, "extra", 1, { status: "failed", error, retry: false });
    stopRun(ledger, running, "failed", "It timed out after 1h.");
    closeRun(ledger, running, "Its nodes stopped.");
  });
  const statistics = { read: 9, written: 2, filtered: 7, dirty: {}, bytes: 90, rowsPerSecond: 9 };
  const { sql } = backend.services.store;
  await sql`insert into tidegate.statistics values (${id}, 'merge', ${JSON.stringify(statistics)}::text::json)`;

  await open(`/runs/${id}`);
  await shows(region("Nodes").getByRole("heading", { level: 3 }), "merge");
  await link("Timeline").click();
  await shows(page.getByRole("table"), /extra failed.*merge terminated/);
  await link("Statistics and dirty rows").click();
  await shows(region("Statistics"), /Read Written Filtered .* merge 9 2 7 /i);
});

test("graphs and plans show the periods that `why` waits for, and offer what would move them on", async () => {
  const rates = event("rates", { cycle: "day" });
  const weekly = task("weekly", { on: schedule("mondays", { every: "week", on: "mon" }), run });
  const nightly = schedule("nightly", { every: "day" });
  const daily = task("daily", { on: nightly, after: [weekly.over("week", 0)], run });
  const [hourly, report] = ["hourly", "report"].map((name) => task(name, { run }));
  const sales = plan("sales", {
    groups(group) {
      const hours = group("Hours", { tasks: [hourly], on: schedule("hours", { every: "hour" }) });
      group("Reports", {
        tasks: [report],
        after: [hours, daily.over("day", -1), rates.over("day", -1)],
      });
    },
  });
  const { backend, ran, page, open, region, link, button, dialog, confirm } = await start([sales]);
  const failed = await ran("weekly", "2024-03-04", "failed");
  await ran("daily", "2024-03-06", "succeeded");
  for (const [from, through] of [
    ["00", "04"],
    ["06", "23"],
  ])
    await backend.act("mark-success", {
      tasks: ["hourly"],
      from: `2024-03-06T${from}`,
      through: `2024-03-06T${through}`,
    });
  await backend.act("pause-run", { tasks: ["hourly"], period: "2024-03-06T05" });

  const { rootCauses } = await backend.get("/v1/tasks/report/why?period=2024-03-06");
  const { vertices } = await backend.get("/v1/tasks/report/graph?period=2024-03-06");
  expect(
    vertices
      .slice(1)
      .map(({ name, period }) => `${name} ${period}`)
      .sort(),
  ).toEqual(rootCauses.map(({ subject, period }) => `${subject.name} ${period}`).sort());
  expect(rootCauses.find(({ subject }) => subject.name === "hourly")).toMatchObject({
    ...{ code: "paused", status: "paused", runId: null },
    fix: "tidegate resume hourly --period 2024-03-06T05",
  });

  await open("/tasks/shop/daily?tab=dependencies&period=2024-03-05");
  const graph = region("Dependency graph");
  await button("report no run 2024-03-06", graph).click();
  await button("Expand upstream").click();
  await button("hourly paused 1 of 24", graph).waitFor();

  await page.goto("/tasks/shop/report?tab=dependencies&period=2024-03-06");
  await button("daily no run 2024-03-05", graph).waitFor();
  await button("hourly paused 1 of 24", graph).click();
  await shows(graph, "2024-03-06T00 to 2024-03-06T23: 1 paused, 23 succeeded");
  await page.goto("/tasks/shop/daily?tab=dependencies&period=2024-03-06");
  await button("weekly failed 2024-03-04", graph).click();
  expect(await link("weekly", graph).getAttribute("href")).toBe("/tasks/shop/weekly?period=2024-03-04");
  expect(await link("Open the run", graph).getAttribute("href")).toBe(`/runs/${failed}`);

  await page.goto("/tasks/shop/hourly?period=2024-03-06T05");
  await shows(region("Period 2024-03-06T05"), /^Period 2024-03-06T05 paused .*is paused/);

  await page.goto("/plans/shop/sales?period=2024-03-06");
  await button("daily no run 2024-03-05", region("Groups")).waitFor();
  await shows(region("Hours"), /^Hours paused 2024-03-06T05 .*is paused.*1 paused, 23 succeeded/);
  await button("Resume 2024-03-06T05").click();
  await confirm("Resume 2024-03-06T05");
  await shows(region("Hours"), /^Hours no run /);
  await button("Send rates 2024-03-05").click();
  expect(await dialog.getByLabel("Period").inputValue()).toBe("2024-03-05");
  await confirm("Send rates 2024-03-05");
  await button(/rates live 2024-03-05/, region("Groups")).waitFor();

  await backend.act("pause", { tasks: ["report"] });
  await backend.act("mark-success", { tasks: ["hourly"], period: "2024-03-06T05" });
  await backend.act("mark-success", { tasks: ["daily"], period: "2024-03-05" });
  await backend.judge();
  await shows(region("Reports"), /^Reports paused .*report 2024-03-06 is paused/);
  await button("Resume", region("Reports")).click();
  await dialog.getByLabel("Run them all").check();
  await confirm("Resume");
  await backend.drain();
  await shows(region("Reports"), /^Reports succeeded/);
  await ran("daily", "2024-03-05", "succeeded");
  await shows(region("Reports"), /^Reports stale/);
});

test("stale runs, dry runs and a queue's failure show where an operator looks", async () => {
  const orders = task("orders", { run });
  const sales = task("sales", { after: [orders], mode: "dry-run", run });
  const ship = task("ship", { after: [event("parcels")], run });
  const { backend, ran, page, open, region, link, button } = await start([sales, ship]);
  for (const period of ["2024-03-01", "2024-03-02"]) {
    await ran("orders", period, "succeeded");
    await backend.act("run", { tasks: ["sales"], period });
  }
  await ran("orders", "2024-03-01", "succeeded");
  await open("/");
  await link("1 stale").click();
  await shows(region("Runs that pass the filters"), /stale .*sales 2024-03-01 #1/);
  expect(await page.locator("tbody tr").count()).toBe(1);

  const sent = await backend.act("send", { events: [{ event: "parcels" }, { event: "parcels" }] });
  const [bad, good] = sent.touched.runs;
  await backend.end(bad.id, "failed");
  await backend.end(good.id);
  await page.goto(`/tasks/shop/ship?period=${bad.period}`);
  await shows(region(`Period ${bad.period}`), /failed Open run #1/);
  await button(`${bad.period}, failed, 2 runs`).waitFor();
  await button("Backfill").click();
  expect(await page.getByLabel("From").getAttribute("placeholder")).toBe("yyyy-MM-ddTHH:mm");

  const today = new Date().toISOString().slice(0, 10);
  await backend.act("run", { tasks: ["sales"], period: today });
  await page.goto("/tasks/shop/sales");
  expect(await button(`${today}, succeeded, dry-run`).getAttribute("data-tone")).toBe("hold");
});

test("Today shows the notices that have not arrived", async () => {
  const notify = channel("ops", { kind: "slack", urlEnv: "OPS_URL" });
  const { backend, ran, open, region } = await start([task("flaky", { notify, run })]);
  await ran("flaky", "2024-03-01", "failed");
  const { sql } = backend.services.store;
  await sql`update tidegate.notices set error = '<b>It is down</b>'`;
  await sql`insert into tidegate.channel_turns values ('shop', 'ops', now(), '["ana@example.test: 550"]', now())`;
  await open("/");
  await shows(
    region("Notices that have not arrived"),
    /shop\/ops 1 notice flaky 2024-03-01 failed .*<b>It is down<\/b> Refused ana@example.test: 550/,
  );
});
