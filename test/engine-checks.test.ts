// Checks on real servers: what they record, compare with and tell, and how the console shows it.
import { expect, test } from "vitest";
import { channel, task } from "../index.ts";
import { retryRun } from "../rules/actions/retry.ts";
import { markSuccess } from "../rules/actions/run.ts";
import { periodNamed } from "../rules/catalog/lookup.ts";
import { shows, useConsole } from "./support/browser.ts";
import { operator, startEngine } from "./support/engine.ts";

const openConsole = useConsole();

test("a check compares with earlier periods that were accepted, and the console shows its rows and history", async () => {
  const counts = { "01": 100, "02": 10, "03": 12, "04": 11 };
  const orders = task("orders", {
    notify: { channel: channel("ops", { kind: "webhook", urlEnv: "UNSET_OPS_URL" }), on: ["warning"] },
    nodes(node) {
      const run = ({ period }) => counts[period.format("dd")];
      node.check("volume", { run, nearRecent: { tolerance: 0.2, periods: 1 } });
      const prices = ({ period }) => ({ passed: period.key !== "2024-03-04", rows: [{ sku: "<b>7</b>" }] });
      node.check("prices", { run: prices, onFail: "warn" });
    },
  });
  const engine = await startEngine([orders]);
  let last = "";
  for (const day of ["01", "02", "03", "04"]) {
    if (day === "04")
      await engine.act("orders", (ledger, own) => markSuccess(ledger, operator, own, periodNamed(own, "2024-03-03")));
    last = await engine.run("orders", `2024-03-${day}`);
    await engine.settled();
  }
  expect(await engine.statuses("orders")).toEqual(["succeeded", "failed", "failed", "succeeded", "succeeded"]);
  expect([...(await engine.sql`select kind, title from tidegate.notices`)]).toEqual([
    { kind: "warning", title: "orders 2024-03-04 has a warning" },
  ]);

  // The history leaves out a run that was made aside.
  counts["03"] = 100;
  await engine.run("orders", "2024-03-03", { aside: true });
  await engine.settled();

  const { page, open, region, link } = await openConsole(engine.services);
  await open(`/runs/${last}`);
  await shows(region("Checks"), "The value is 11, which is within 20% of 12");
  await page.getByText("Sample rows (1)").click();
  await shows(region("Checks"), '{"sku":"<b>7</b>"}');

  await link(new RegExp(`^${engine.project}.orders`)).click();
  await shows(region("Check volume"), "1 of 4 passed");
  await link(/^2024-03-03: failed/, region("Check volume")).click();
  await shows(region("Checks"), "The value is 12, which is not within 20% of 100");

  // Today shows a warning once, though a retry has kept it.
  await engine.act(
    "orders",
    (ledger) => void retryRun(ledger, operator, ledger.run(last), { from: { node: "volume" } }),
  );
  await engine.settled();
  await open("/");
  await shows(region("Warnings"), "prices: The check did not pass.");
  expect(await region("Warnings").getByText("2024-03-04").count()).toBe(1);
});
