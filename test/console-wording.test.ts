// How the console reads: its words, its times and its layout, on a large and untidy project.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { loadProject } from "../definitions/load/load.ts";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { defineNodeKind } from "../extend.ts";
import { event, plan, schedule, task } from "../index.ts";
import { transact } from "../operations/runtime/transact.ts";
import { codeOf } from "../rules/deploy/redeploy.ts";
import { beginAttempt } from "../rules/nodes/attempt.ts";
import { openNodes } from "../rules/nodes/step.ts";
import { openApi } from "./support/api.ts";
import { shows, useConsole } from "./support/browser.ts";
import { startEngine } from "./support/engine.ts";

const openConsole = useConsole();
const DAY = "2024-03-01";
const LONG = "customer_lifetime_value_by_region_and_channel_from_raw";
const run = () => {};

test("words, times and layout", async () => {
  const backend = await openApi();
  onTestFinished(() => backend.close());
  const nightly = schedule("nightly", { every: "day", at: "02:00", timeZone: "America/New_York" });
  const often = schedule("often", { cron: "*/5 * * * 1-5", timeZone: "Asia/Shanghai" });
  const rates = event("rates", { cycle: "day", payload: z.object({ day: z.iso.date() }) });
  const long = task(LONG, { on: nightly, owner: "the-customer-analytics-and-reporting-team@example.com", run });
  const many = Array.from({ length: 60 }, (_, index) => task(`订单_${index}`, { after: [long, rates], run }));
  const members = [task(`${LONG}_eu`, { run }), task("short", { run })];
  const warehouse = plan("warehouse", { groups: (group) => void group(LONG, { tasks: members, on: nightly }) });
  await backend.deploy("shop", [...many, warehouse, event(`${LONG}_in`), task("poll", { on: often, run })]);
  const { id } = await backend.post(`/v1/tasks/${LONG}/runs`, { period: DAY });
  await backend.end(id, "failed");
  await backend.act("backfill", { tasks: [`${LONG}_eu`], from: DAY, through: "2024-03-03" });
  const { page, open, post, region, button, dialog } = await openConsole(backend.services);
  const main = page.getByRole("main");
  await post("/v1/actions/override", { tasks: ["poll"], owner: "ann" });
  await post("/v1/actions/override", { tasks: ["poll"], owner: null });
  await post("/v1/actions/send", { events: [{ event: "rates", period: DAY, payload: { day: DAY } }] });

  await open("/audit");
  await shows(main, "owner: cleared");

  await page.goto("/events/shop/rates");
  await button("Send").click();
  await dialog
    .getByLabel(/^Period/)
    .first()
    .fill(DAY);
  await dialog.getByText("More options").click();
  await dialog.getByLabel(/^Payload/).fill('{"day":"1/3/2024"}');
  await shows(dialog, "payload.day must be a date, such as 2027-03-01.");

  await page.goto(`/tasks/shop/${LONG}?period=2040-02-01`);
  await shows(region("Period 2040-02-01"), "2040-02-01 15:00:00 UTC+8");

  // The 4th and 5th are a weekend.
  await page.goto("/schedules?month=2040-02");
  await shows(region("February 2040"), /4 15:00 nightly 5 15:00 nightly 6 .* 29 15:00 nightly 00:00… often/);
  await page.getByLabel("Each in its own zone").click();
  await shows(region("February 2040"), "29 02:00 nightly");
  let answer = () => {};
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  await page.route("**/v1/schedules?*", (route) => answered.then(() => route.continue()));
  await button("Next month").click();
  await shows(region("March 2040"), "Loading March");
  answer();
  await shows(region("March 2040"), "31 02:00 nightly");
  await page.unrouteAll({ behavior: "wait" });

  const pages = {
    "/": "boom",
    "/tasks": "poll",
    "/runs": "boom",
    [`/runs/${id}`]: "boom",
    [`/tasks/shop/${LONG}`]: /31 /,
    "/tasks/shop/poll": /55 /,
    "/plans/shop/warehouse?period=2040-02-01": "2040-02-01 15:00:00 UTC+8",
    "/events": "rates",
    "/backfills": "0 of 3",
    "/schedules": "nightly",
    "/audit": "cleared",
  };
  const outOfView = () =>
    [...document.querySelectorAll("main, .periods button, td.actions button, .member .name, .month p")]
      .filter((element) => element.getBoundingClientRect().right > innerWidth)
      .map((element) => element.textContent.slice(0, 40));
  for (const [path, text] of Object.entries(pages)) {
    await page.goto(path);
    await shows(main, text);
    for (const width of [1280, 390]) {
      await page.setViewportSize({ width, height: 800 });
      expect.soft(await page.evaluate(outOfView), `${path} at ${width}`).toEqual([]);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(width);
    }
  }
});

test("shows a helper's change as a version, and a lost worker on the run's page", async () => {
  const backend = await openApi();
  onTestFinished(() => backend.close());
  const deploy = async (operator) => {
    const folder = scratchFolder({
      "lib/rates.ts": `export const convert = (x) => x ${operator} 2;`,
      "definitions/sales.ts": `import { task } from "tidegate"; import { convert } from "../lib/rates.ts";
        export const sales = task("sales", { run: () => convert(1) });`,
    });
    const { manifest } = await loadProject(folder);
    await backend.post("/v1/deploys", { manifest });
    return manifest;
  };
  await deploy("*");
  const { project, tasks } = await deploy("/");
  const { id } = await backend.post("/v1/tasks/sales/runs", { period: DAY });
  await backend.judge();
  // A node that is handed out while it still runs has lost its worker.
  await transact(backend.services, null, (ledger) => {
    const begin = () =>
      beginAttempt(ledger, ledger.run(id), tasks[0], "run", { digest: codeOf(tasks[0]), hasNode: true });
    openNodes(ledger, ledger.run(id));
    begin();
    begin();
  });
  const { page, open, link } = await openConsole(backend.services);
  await open(`/tasks/${project}/sales?tab=versions`);
  await shows(page.getByRole("main"), /code lib\/rates.ts: convert.*x \* 2.*x \/ 2/);
  await page.goto(`/runs/${id}`);
  await link("Timeline").click();
  await shows(page.getByRole("table"), "(worker lost)");
});

test("shows a node of an outside kind, and the titles and blanks that a sync passed over", async () => {
  const folder = scratchFolder({ "in.csv": "id,name\n1,a\n,\n2,b\n" });
  const options = z.object({ room: z.string() });
  const announce = defineNodeKind({ name: "announce", options, load: async () => ({ run }) });
  const orders = task("orders", {
    nodes(node) {
      const to = { jsonLines: join(folder, "out.jsonl"), mode: "replace" };
      const copy = node.sync("copy", { from: { csv: join(folder, "in.csv") }, to });
      node.use(announce)("tell", { after: { copy }, room: "sales" });
    },
  });
  const engine = await startEngine([orders]);
  const { open, post, region, button, link } = await openConsole(engine.services);
  const { id } = await post(`/v1/tasks/${engine.project}%2Forders/runs`, { period: DAY });
  await open(`/runs/${id}`);
  await button(/^tell succeeded/, region("Nodes")).click();
  await shows(region("Nodes"), "Kind announce");
  await link("Statistics and dirty rows").click();
  await shows(region("Statistics"), /Read Written Filtered Titles Blanks .* copy \d 2 0 0 1 /);
});
