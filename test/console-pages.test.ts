// The console on the real API and database. Tests end the runs themselves, so Temporal is not needed.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { event, externalTask, plan, schedule, task } from "../index.ts";
import { openApi } from "./support/api.ts";
import { shows, useConsole } from "./support/browser.ts";

const openConsole = useConsole();
const DAY = "2024-03-01";
const run = () => {};

function shop(timeout = "1h") {
  const nightly = schedule("nightly", { every: "day", at: "02:00", for: "previous" });
  const [rates, stock] = ["rates", "stock"].map((name) => event(name, { cycle: "day" }));
  const orders = task("orders", { owner: "ann", timeout, run });
  const users = task("用户", { owner: "bo", run });
  const sales = task("sales", { owner: "ann", run });
  const warehouse = plan("warehouse", {
    groups(group) {
      const ods = group("ODS", { tasks: [orders, users], on: nightly });
      group("DW", { tasks: [sales], after: [ods, rates] });
    },
  });
  return [warehouse, stock, task("margin", { after: [sales, externalTask("finance", "ledger")], run })];
}

async function start(options = {}) {
  const backend = await openApi();
  onTestFinished(() => backend.close());
  await backend.deploy("finance", [task("ledger", { run })]);
  const deploy = (timeout?) => backend.deploy("shop", shop(timeout), { orders: "ods/eu", 用户: "ods", sales: "dw" });
  await deploy();
  const { id: failed } = await backend.post("/v1/tasks/orders/runs", { period: DAY });
  await backend.end(failed, "failed");
  return { backend, deploy, failed, ...(await openConsole(backend.services, options)) };
}

/** A graph moves once, just after it is first drawn, which would take a card from under the pointer. */
function framed(page) {
  const transform = () => page.locator(".react-flow__viewport").evaluate(({ style }) => style.transform);
  return expect.poll(transform).not.toMatch(/^translate\(0px, 0px\)/);
}

test("signs in with a token, and offers a viewer no action on any page", async () => {
  const { backend, failed, page, open, post, button } = await start();
  await post("/v1/actions/send", { events: [{ event: "rates", period: DAY }] });
  await backend.act("backfill", { tasks: ["用户"], from: DAY, through: "2024-03-03" });
  const { secret } = await post("/v1/tokens", { name: "looker", role: "viewer" });
  const actions = button(
    /^(Run|Run now|Run anyway|Retry.*|Mark .*|Terminate|Backfill|Pause|Resume|Send|Revoke|Change .*|Cancel .*|More actions.*)$/,
  );
  const pages = {
    "/": "boom",
    "/tasks?owner=ann": "2 tasks",
    "/runs?status=failed": "boom",
    [`/runs/${failed}`]: "boom",
    [`/tasks/shop/orders?period=${DAY}`]: "Open run #1",
    "/tasks/shop/orders?tab=dependencies": "Frequency",
    "/plans": "warehouse",
    "/plans/shop/warehouse": "ODS",
    "/events": "stock",
    "/events/shop/rates": "live",
    "/backfills": "0 of 3 succeeded",
  };
  const onEveryPage = async (check) => {
    for (const [path, text] of Object.entries(pages)) {
      await page.goto(path);
      await shows(page.getByRole("main"), text);
      await check(path);
    }
  };
  await open("/");
  await onEveryPage(() => actions.first().waitFor());

  await button("Sign out").click();
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), /token/i);
  await page.getByLabel("Token").fill(` ${secret} `);
  await page.keyboard.press("Enter");
  await shows(page.getByRole("complementary"), "looker viewer");
  await onEveryPage(async (path) => expect(await actions.count(), path).toBe(0));

  await backend.send("DELETE", "/v1/tokens/looker");
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
});

test("works by keyboard alone, and dialogs give the focus back", async () => {
  const { backend, page, open, button, dialog, region } = await start();
  const { keyboard } = page;
  const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);
  const tabTo = async (locator) => {
    await locator.waitFor();
    for (let presses = 0; !(await hasFocus(locator)); presses++) {
      expect(presses).toBeLessThan(60);
      await keyboard.press("Tab");
    }
  };
  await open("/");
  await region("Failed").waitFor();
  await keyboard.press("/");
  await dialog.waitFor();
  await keyboard.type("ordrs");
  await keyboard.press("Enter");
  await shows(page.getByRole("heading", { level: 1 }), "orders");

  await tabTo(region("Periods").getByRole("button", { pressed: true }));
  const before = await page.locator(":focus").getAttribute("aria-label");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await page.waitForURL(/period=/);
  const period = new URL(page.url()).searchParams.get("period");
  expect(period < before.slice(0, 10)).toBe(true);
  await region(`Period ${period}`).waitFor();

  await page.goto("/");
  const more = button(/^More actions/, region("Failed"));
  await tabTo(more);
  await keyboard.press("Enter");
  await button("Mark succeeded").waitFor();
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await shows(dialog, "Mark succeeded: orders");
  await keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
  expect(await hasFocus(more)).toBe(true);

  await keyboard.press("Shift+Tab");
  await keyboard.press("Enter");
  await shows(dialog, "1 run will change");
  await tabTo(button("Retry", dialog));
  await keyboard.press("Enter");
  await shows(region("Failed"), "No failure");
  expect((await backend.get("/v1/runs?task=orders")).items.map(({ status }) => status)).toEqual(["running", "failed"]);
});

test("filters tasks in the address, searches by a list, keeps columns, and previews a batch action", async () => {
  const { backend, page, open, button, dialog, confirm } = await start();
  const names = () => page.locator("tbody .name").allInnerTexts();
  await open("/tasks");
  await button(/^ods/, page.getByRole("navigation", { name: "Folders" })).click();
  await expect.poll(names).toEqual(["shop/orders", "shop/用户"]);
  await button("Owner", page.getByRole("search")).click();
  await page.getByRole("checkbox", { name: /^ann/ }).check();
  await expect.poll(() => new URL(page.url()).search).toBe("?project=shop&folder=ods&owner=ann");
  await button("Columns").click();
  await page.getByRole("checkbox", { name: "Plans" }).uncheck();
  await page.getByRole("checkbox", { name: "Folder" }).check();
  await button("Move Folder earlier").click();
  await page.reload();
  await expect.poll(names).toEqual(["shop/orders"]);
  await shows(page.locator("thead"), "Task Last run Owner Frequency Folder Mode");

  await button("Clear filters").click();
  await button("Batch search").click();
  await dialog.getByLabel("Names").fill("sales, 用户\nnowhere");
  await confirm("Search");
  await expect.poll(names).toEqual(["shop/sales", "shop/用户"]);
  await shows(page.getByRole("main"), "1 name not found: nowhere");
  const [download] = await Promise.all([page.waitForEvent("download"), button("Export").click()]);
  expect(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split("\n"),
  ).toHaveLength(3);

  const paused = async () => (await backend.get("/v1/tasks?mode=paused")).items.map(({ name }) => name);
  await button("Pause").click();
  await shows(dialog, /2 tasks will change.* sales mode: normal → paused/);
  expect(await paused()).toEqual([]);
  await confirm("Pause");
  await page.getByRole("checkbox", { name: "Select sales" }).check();
  await button("Resume").click();
  await confirm("Resume");
  expect(await paused()).toEqual(["用户"]);
});

test("explores the dependency graph", async () => {
  const { page, open, button, region, dialog, confirm } = await start();
  const graph = region("Dependency graph");
  const cards = () => graph.locator(".card strong").allInnerTexts();
  await open(`/tasks/shop/margin?tab=dependencies&period=${DAY}`);
  await expect.poll(cards).toEqual(["margin", "sales", "ledger"]);
  await framed(page);
  await button("ledger no run project finance").hover();
  await shows(page.getByRole("tooltip"), "Task ledger Project finance");
  await button(/^sales/, graph).click();
  await button("Expand upstream").click();
  await button(`orders failed ${DAY}`).waitFor();
  await page.reload();
  await expect.poll(cards).toHaveLength(6);
  await framed(page);

  for (const [name, limit] of [
    ["Zoom in", "200%"],
    ["Zoom out", "20%"],
  ]) {
    for (let clicks = 0; clicks < 14; clicks++) await button(name).click();
    await shows(graph.locator(".zoom"), limit);
  }
  await button("Full screen").click();
  await graph.and(page.locator(":fullscreen")).waitFor();
  await page.getByLabel("Find in the graph").fill("ORD");
  await button("Retry").click();
  await shows(dialog, "Retry: orders");
  await confirm("Retry");
  await button(`orders running ${DAY}`).waitFor();
});

test("sends many events, refuses bad input with its cause, and follows a backfill", async () => {
  const { backend, page, open, button, link, dialog, confirm } = await start();
  await open("/events");
  await page.getByRole("checkbox", { name: "Select rates" }).check();
  await page.getByRole("checkbox", { name: "Select stock" }).check();
  await button("Send").first().click();
  await dialog.getByLabel("Period").fill("2024-02-30");
  await shows(dialog.getByRole("alert"), "2024-02-30");
  await dialog.getByLabel("Period").fill(DAY);
  await dialog.getByLabel("Through").fill("2024-03-03");
  await dialog.getByLabel("Payload").fill("{oops");
  await shows(dialog.getByRole("alert"), "The payload must be JSON");
  expect(await button("Send", dialog).isDisabled()).toBe(true);
  await dialog.getByLabel("Payload").clear();
  await shows(dialog, "6 occurrences");
  await confirm("Send");
  expect((await backend.get("/v1/events/stock/occurrences")).items).toHaveLength(3);

  await page.goto("/tasks/finance/ledger");
  await button("Backfill").click();
  await dialog.getByLabel("From").fill(DAY);
  await dialog.getByLabel("Through").fill("2024-03-04");
  await dialog.getByLabel("Release what is waiting").check();
  await shows(dialog, "ledger: 4 periods");
  await confirm("Backfill");
  await link("Backfills").click();
  await shows(page.getByRole("table"), "0 of 4 succeeded, 1 under way");
  await backend.end((await backend.get("/v1/backfills")).items[0].underWay[0]);
  await shows(page.getByRole("table"), "1 of 4 succeeded");
  await button("Cancel backfill").click();
  await button("Cancel backfill", dialog).click();
  await shows(page.getByRole("table"), "cancelled");

  await page.goto("/tasks/shop/sales");
  await button("Backfill").click();
  for (const edge of ["From", "Through"]) await dialog.getByLabel(edge).fill(DAY);
  await shows(dialog, "1 period will not run, since an input failed");
  await dialog.getByLabel("Also run periods whose input has failed").check();
  await shows(dialog, "1 run will change");
  await backend.act("backfill", { tasks: ["sales"], from: DAY, through: DAY });
  await page.goto("/backfills");
  await shows(page.getByRole("table"), "1 blocked by a failed input");
});

test("shows faults, deploys and an outage as they happen, and times in the chosen zone", async () => {
  let faults = [];
  const { deploy, api, page, open, region } = await start({ faults: () => faults });
  await open("/schedules?month=2040-02");
  await shows(region("February 2040"), "29 10:00 nightly");
  await page.getByLabel("Times in").selectOption("UTC");
  await shows(region("February 2040"), "29 02:00 nightly");

  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await page.getByLabel("Theme").selectOption("dark");
  expect(await ground()).not.toBe(light);

  await page.goto("/tasks/shop/ordres");
  await shows(page.getByRole("alert"), 'There is no task "shop/ordres"');
  await page.goto("/tasks/shop/orders?tab=versions");
  await shows(page.getByRole("main"), "its first version");
  faults = [{ file: "definitions/ods.ts", line: 7, message: "timeout is not a duration." }];
  await shows(page.getByRole("alert"), "definitions/ods.ts:7 timeout is not a duration.");
  faults = [];
  await deploy("2h");
  await shows(page.getByRole("main"), /-\s*timeout: 1h \+\s*timeout: 2h/);
  await page.getByRole("alert").waitFor({ state: "detached" });

  await api.close();
  await shows(page.getByRole("alert"), "The server does not answer");
  await shows(page.getByRole("main"), "timeout: 2h");
});

test("pages through 10,000 tasks, and draws and searches a graph of 500", async () => {
  const { backend, page, open, button, region } = await start();
  const tasks = [];
  for (let index = 0; index < 10_000; index++) {
    const after = index > 0 && index < 500 ? [...new Set([tasks[(index - 1) >> 2], tasks[index >> 3]])] : undefined;
    tasks.push(task(`t${String(index).padStart(4, "0")}`, { run, after }));
  }
  await backend.deploy("large", tasks);
  await open("/tasks?project=large");
  await shows(region("10,000 tasks"), "t0049");
  await button("Next").click();
  await shows(region("10,000 tasks"), "t0050");
  expect(await page.locator("tbody tr").count()).toBe(50);

  await page.goto("/tasks/large/t0000?tab=dependencies&down=10");
  await expect.poll(() => page.locator(".react-flow__minimap-node").count()).toBe(500);
  await framed(page);
  await page.getByLabel("Find in the graph").fill("t0499");
  await button(/^t0499/).click();
  await shows(region("Dependency graph").getByRole("complementary"), "Task t0499");

  const zoom = async () =>
    Number(/scale\((.*)\)/.exec(await page.locator(".react-flow__viewport").getAttribute("style"))[1]);
  await expect.poll(zoom).toBeGreaterThan(0.5);
  await button("Fit").click();
  await expect.poll(zoom).toBeLessThan(0.3);
});
