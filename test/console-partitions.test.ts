// The grid of members and periods, a repair of one cell, and the page for dimensions.
import { expect, onTestFinished, test } from "vitest";
import { dimension, task } from "../index.ts";
import { openApi } from "./support/api.ts";
import { shows, useConsole } from "./support/browser.ts";

const openConsole = useConsole();
const period = "2026-03-01";
const AWKWARD = "<b>A&B</b> 100%";

test("an operator finds the member that failed, retries only it, and adds and retires members", async () => {
  const backend = await openApi();
  onTestFinished(() => backend.close());
  await backend.deploy("shop", [task("load", { per: dimension("tenant"), run() {} })]);
  const members = ["a", AWKWARD].map((value) => ({ value, from: period }));
  await backend.post("/v1/dimensions/tenant/members", { members });
  const { runs } = await backend.act("run", { tasks: ["load"], period });
  for (const { id, partition } of runs) await backend.end(id, partition.tenant === "a" ? "succeeded" : "failed");
  const { page, open, region, link, button, dialog, confirm } = await openConsole(backend.services);

  await open(`/tasks/shop/load?period=${period}`);
  await shows(region(`Period ${period}`), /has these partitions: 1 failed, 1 succeeded/);
  await link(`tenant=a, ${period}, succeeded`).waitFor();
  await button("Not all succeeded").click();
  await link(`tenant=a, ${period}, succeeded`).waitFor({ state: "detached" });
  await link(`tenant=${AWKWARD}, ${period}, failed`).click();
  await page.getByRole("heading", { name: `load[tenant=${AWKWARD}]` }).waitFor();
  await region(`Period ${period}`).getByRole("link", { name: "Open run #1" }).waitFor();
  await region(`Period ${period}`).getByRole("button", { name: "Retry" }).click();
  await confirm("Retry");
  expect((await backend.get("/v1/runs?status=running")).items).toMatchObject([{ partition: { tenant: AWKWARD } }]);

  await link("Dimensions").click();
  await button("Add a member").click();
  await dialog.getByLabel("Member").fill("c");
  await dialog.getByLabel("First date").fill("2026-03-02");
  await button("Save").click();
  await shows(region("tenant"), /3 today .* c from 2026-03-02/);
  await button("Change the dates of a").click();
  await dialog.getByLabel("Last date").fill("2026-03-05");
  await button("Save").click();
  await shows(region("tenant"), /2 today .* a from 2026-03-01 through 2026-03-05/);
  await link(AWKWARD).click();
  await shows(region("Runs that pass the filters"), /^[^#]*#2[^#]*#1[^#]*$/);
});
