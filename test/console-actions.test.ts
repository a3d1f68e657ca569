// The console's action dialogs in Chromium: what is confirmed is what was previewed, and "done" means done.
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { event, task } from "../index.ts";
import { transact } from "../operations/runtime/transact.ts";
import { openApi } from "./support/api.ts";
import { shows, useConsole } from "./support/browser.ts";
import { workerFor } from "./support/waits.ts";

const openConsole = useConsole();
const DAYS = ["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04"];
const [DAY] = DAYS;
const run = () => {};

async function start() {
  const backend = await openApi();
  onTestFinished(() => backend.close());
  const params = z.object({ region: z.string().default("eu") });
  await backend.deploy("shop", [
    ...["feed-a", "feed-b"].map((name) => task(name, { params, run })),
    task("hourly", { after: [event("clicks", { cycle: "hour", validFor: "2h" })], run }),
    task("each", { after: [event("files")], run }),
    task("steps", { nodes: (node) => void node("write", { after: { read: node("read", { run }) }, run }) }),
  ]);
  const fail = async (name, period) => {
    const { id } = await backend.post(`/v1/tasks/${name}/runs`, { period });
    await transact(backend.services, null, (ledger) => {
      const first = ledger.nodes.by.name.find("read", id);
      if (first) ledger.nodes.update(first, { status: "failed" });
    });
    await backend.end(id, "failed");
    return id;
  };
  const runs = async (query) => (await backend.get(`/v1/runs?${query}`)).items;
  const ui = await openConsole(backend.services);
  const dismiss = () => ui.confirm("Not now");
  return { backend, fail, runs, dismiss, ...ui };
}

test("confirms only what it previewed, and previews outcomes", async () => {
  const { fail, runs, page, open, button, dialog, confirm, dismiss } = await start();
  for (const day of DAYS.slice(0, 3)) await fail("feed-a", day);
  await open("/runs?status=failed");
  await button("More actions on the runs that pass the filters").click();
  await button("Mark succeeded").click();
  await shows(dialog, "3 runs will change");
  await fail("feed-a", DAYS[3]);
  await button("Mark succeeded", dialog).click();
  await shows(dialog, /Nothing was done.*4 runs will change/);
  expect(await runs("status=succeeded")).toEqual([]);
  await confirm("Mark succeeded");
  expect(await runs("status=succeeded")).toHaveLength(4);

  for (const name of ["feed-a", "feed-b"]) await fail(name, "2024-04-01");
  await page.goto("/runs?status=failed&q=feed-a");
  await button("Retry").click();
  await shows(dialog, /1 run will change feed-a 2024-04-01/);
  await dialog.getByLabel(/only resemble/).check();
  await shows(dialog, "2 runs will change");
  await dialog.getByText("More options").click();
  await dialog.getByLabel("Parameters").fill('{"regoin":"x"}');
  await shows(dialog.getByRole("alert"), 'no parameter "regoin". Did you mean "region"?');
  await dismiss();
  await button("Task").click();
  await page.getByRole("checkbox", { name: "shop/feed-b" }).check();
  await expect.poll(() => page.locator("tbody .name").allInnerTexts()).toEqual(["feed-b"]);

  await page.goto("/events/shop/clicks");
  await button("Change validity").click();
  await dialog.getByLabel("Valid for").fill("36h");
  await shows(dialog, "valid for: 2h → 36h");
  await dismiss();
  await button("Send").click();
  expect(await dialog.getByLabel("Period").getAttribute("placeholder")).toBe("yyyy-MM-ddTHH");
  await dialog.getByLabel("Period").fill("2024-01-01T00");
  await dialog.getByLabel("Through").fill("2024-02-11T16");
  await shows(dialog, /1,001 occurrences.*1,001 runs will change/);
  await dialog.getByLabel("Through").fill("");
  await shows(dialog, "1 run will change hourly 2024-01-01T00 #1 new running");
  await confirm("Send");
  await page.goto("/runs?status=running");
  await button("Terminate").click();
  await shows(dialog, "hourly 2024-01-01T00 #1 running terminated");
});

test("says done only when it did something, and acts on no more than it shows", async () => {
  const { backend, fail, page, open, post, button, link, dialog, confirm, dismiss } = await start();
  const names = () => page.locator("tbody .name").allInnerTexts();
  await backend.act("override", { tasks: ["feed-a"], mode: "dry-run" });
  await open("/tasks");
  await button("Batch search").click();
  await dialog.getByLabel("Names").fill("feed-a, fede-b, hourli\nsteps, feed-b, eech");
  await confirm("Search");
  await shows(page.getByRole("main"), "3 names not found: fede-b, hourli, eech");
  await expect.poll(names).toEqual(["feed-a", "feed-b", "steps"]);
  await button("Resume").click();
  await shows(dialog, /There is nothing to do.*3 unchanged.*feed-a is not paused/);
  expect(await button("Resume", dialog).isDisabled()).toBe(true);
  await dismiss();
  await button("Pause").click();
  await confirm("Pause");
  const searched = page.url();

  await page.goto("/tasks?mode=paused");
  await page.getByRole("checkbox", { name: "Select all on this page" }).check();
  expect(await page.getByText("Batch search:").count()).toBe(0);
  await backend.act("resume", { tasks: ["steps"] });
  await shows(page.getByRole("main"), "2 selected tasks");
  await button("Resume").click();
  await shows(dialog, /2 tasks will change feed-a mode: paused → dry-run feed-b mode: paused → normal/);
  await confirm("Resume");

  const { occurrences } = await backend.act("send", { events: [{ event: "files" }, { event: "files" }] });
  await page.goto("/events/shop/files");
  await button("Revoke").first().click();
  await shows(dialog, new RegExp(`each ${occurrences[1].period} #2 queued skipped`));
  await confirm("Revoke");

  const failed = await fail("steps", DAY);
  const retryChoices = async () => {
    await button("Retry").first().click();
    const from = dialog.getByLabel("Start from");
    await from.waitFor();
    return [await from.inputValue(), await from.locator("option").allInnerTexts()];
  };
  await page.goto(`/runs/${failed}`);
  const choices = await retryChoices();
  expect(choices).toEqual(["failed", ["The beginning", expect.stringContaining("failed"), "Node read", "Node write"]]);
  await dismiss();
  await link("Today").click();
  await shows(page.getByRole("heading", { level: 1 }), "Today");
  expect(await retryChoices()).toEqual(choices);
  await page.goBack();
  await dialog.waitFor({ state: "detached" });

  // A page that knows of the retry drops its button, so this one is kept from learning of it.
  const unretried = await backend.get(`/v1/runs/${failed}`);
  await page.route(
    ({ pathname }) => decodeURIComponent(pathname) === `/v1/runs/${failed}`,
    (route) => route.fulfill({ json: unretried }),
  );
  await page.goto(`/runs/${failed}`);
  const { id: retry } = await backend.post(`/v1/runs/${failed}/retry`, {});
  await backend.end(retry);
  await button("Retry").first().click();
  await shows(dialog, /There is nothing to do.*was retried already, as #2/);
  await page.goto(`/runs/${retry}`);
  expect((await retryChoices())[1]).toEqual(["The beginning", "Node read", "Node write"]);

  const { secret } = await post("/v1/tokens", { name: "other", role: "operator" });
  await page.evaluate((token) => location.assign(`#token=${token}`), secret);
  await dialog.waitFor({ state: "detached" });
  await shows(page.locator(".sidebar"), "other");
  expect(await dialog.count()).toBe(0);
  await page.goto(searched);
  await shows(page.getByRole("main"), /does not hold the names.*5 tasks/);
});

test("an approval shows its question as text, and is decided with a note", async () => {
  const backend = await openApi();
  onTestFinished(() => backend.close());
  const pay = task("pay", { nodes: (node) => void node.approval("sign", { show: "<b>5 EUR</b>" }) });
  const work = await workerFor(backend, [pay]);
  const { id } = await backend.post("/v1/tasks/pay/runs", { period: DAY });
  await work(id, "sign");
  const { page, open, button, dialog, confirm } = await openConsole(backend.services);
  await open(`/runs/${id}`);
  await shows(page.getByRole("main"), /<b>5 EUR<\/b>.*waits for an approval/);
  await button("Approve").click();
  await dialog.getByLabel("Reason").fill("Fine");
  await shows(dialog, '"sign" is approved');
  await confirm("Approve");
  await shows(page.getByRole("main"), /Approved by admin.*Fine/i);
});

test("a runner fills in a form, and follows its run, on pages that ask for nothing else", async () => {
  const { backend, page, open, button, link, dialog, confirm } = await start();
  const params = z.object({ account: z.string(), limit: z.number().default(9), format: z.enum(["csv", "xlsx"]) });
  await backend.deploy("sales", [task("export", { params, run })]);
  const { secret } = await backend.post("/v1/tokens", { name: "analyst", role: "runner", projects: ["sales"] });
  const refused = [];
  page.on("response", (response) => response.status() === 403 && refused.push(response.url()));

  await open("/", secret);
  await link("export").click();
  await shows(page.getByRole("navigation", { name: "Main" }), /^\s*Tasks Runs\s*$/);
  await shows(page.getByRole("main"), "It has not run yet.");
  await button("Run").click();
  await shows(dialog, "Fill in “account”");
  await dialog.getByLabel("account").fill("007");
  await dialog.getByLabel("format").selectOption("xlsx");
  await dialog.getByLabel("Reason").fill("For the auditors");
  await shows(dialog, "1 run");
  await confirm("Run");
  await link("Open the run").click();
  await shows(page.getByRole("main"), "Run by analyst: For the auditors.");
  const [{ id }] = (await backend.get("/v1/runs?task=export")).items;
  expect((await backend.get(`/v1/runs/${id}`)).params).toEqual({ account: "007", format: "xlsx" });
  expect(refused).toEqual([]);
});
