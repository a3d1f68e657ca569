// The console on the whole stack: PostgreSQL, Temporal, a worker and Chromium.
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { event, task } from "../index.ts";
import { shows, useConsole } from "./support/browser.ts";
import { gate, startEngine } from "./support/engine.ts";
import { temporalUiUrl } from "./support/servers.ts";

const openConsole = useConsole();
const DAY = "2024-03-01";

test("finds a failed run, reads why its downstream waits, retries it, and watches the downstream finish", async () => {
  const [loading, reporting] = [gate(), gate()];
  let extracts = 0;
  let isLocked = true;
  const landed = event("landed", { cycle: "day" });
  const orders = task("orders", {
    after: [landed],
    nodes(node) {
      const extract = node("extract", { run: () => ++extracts });
      node("load", {
        after: { extract },
        async run(context) {
          if (isLocked) throw new Error("The table is locked");
          context.log("merging");
          await loading.pass(context);
          context.log("merged");
        },
      });
    },
  });
  const report = task("report", { after: [orders, landed], run: reporting.pass });
  const engine = await startEngine([report]);
  const { page, open, region, link, button, dialog, confirm } = await openConsole(engine.services, {
    temporalUiUrl: temporalUiUrl(),
  });

  await open("/");
  await shows(region("Failed"), "No failure needs attention");
  await expect.poll(() => new URL(page.url()).hash).toBe("");
  await engine.send("landed", DAY);
  await shows(region("Failed"), /failed orders 2024-03-01 #1 .*The table is locked.* \d\d:\d\d:\d\d UTC\+8/);

  await link("Why?", region("Waiting")).click();
  await shows(region(`Period ${DAY}`), /Root cause failed orders 2024-03-01 .*The table is locked/);
  const downstream = await page.context().newPage();
  await downstream.goto(page.url());
  const watched = downstream.getByRole("region", { name: `Period ${DAY}` });

  await link(DAY, region(`Period ${DAY}`))
    .first()
    .click();
  await button(/^load failed/, region("Nodes")).waitFor();
  const [{ workflow_id }] = await engine.runs("orders");
  expect(await link("Open in Temporal").getAttribute("href")).toBe(
    `${temporalUiUrl()}/namespaces/default/workflows/${encodeURIComponent(workflow_id)}`,
  );

  // A trigger that was judged between the preview and its confirmation would outdate the preview.
  await engine.settled();
  isLocked = false;
  await button("Retry").click();
  await shows(dialog, /1 run will change orders 2024-03-01 #2/);
  expect(await engine.statuses("orders")).toEqual(["failed"]);
  await confirm("Retry");
  await shows(page.getByRole("heading", { level: 1 }), "#2");
  await button(/^load running/, region("Nodes")).waitFor();
  await shows(page.getByRole("log"), "merging");
  loading.open();
  await shows(page.getByRole("log"), /merging.*merged/);
  await button(/^load succeeded/, region("Nodes")).waitFor();
  expect(extracts).toBe(1);

  await shows(watched, `Period ${DAY} running`);
  reporting.open();
  await shows(watched, `Period ${DAY} succeeded`);
  await link("Today").click();
  await shows(page.getByRole("main"), /No failure needs attention.*Nothing is waiting/);
});

test("shows markup in descriptions, errors, logs, outputs, payloads and dirty rows as text", async () => {
  const markup = "<img src=x><b id=bold>hi</b>";
  const folder = scratchFolder({ "in.csv": `id\n1\n${markup}\n` });
  const landed = event("landed", { cycle: "day", description: markup, payload: z.object({ note: z.string() }) });
  const marked = task("marked", {
    ...{ description: markup, owner: markup, after: [landed] },
    nodes(node) {
      const copy = node.sync("copy", {
        from: { csv: join(folder, "in.csv") },
        steps: (rows) => rows.schema(z.object({ id: z.int() })),
        to: { jsonLines: join(folder, "out.jsonl"), mode: "replace" },
        tolerance: { percent: 100 },
      });
      const echo = node("echo", { after: { copy }, run: ({ event }) => event(landed).note });
      node("fail", {
        after: { echo },
        run({ log, input }) {
          log(`logged ${input.echo}`);
          throw new Error(input.echo);
        },
      });
    },
  });
  const engine = await startEngine([marked]);
  const { page, open, region, link, button, dialog, confirm } = await openConsole(engine.services);
  const asText = async (where) => {
    await shows(where, markup);
    expect(await page.locator("#bold, main img").count()).toBe(0);
  };

  await open(`/events/${engine.project}/landed`);
  await button("Send").click();
  await dialog.getByLabel("Period").fill(DAY);
  await dialog.getByLabel("note", { exact: true }).fill(markup);
  await confirm("Send");
  await asText(region("Occurrences"));
  await link("marked", region("Occurrences")).click();
  await shows(page.getByRole("log"), `logged ${markup}`);
  await asText(page.getByRole("log"));
  await button(/^echo/, region("Nodes")).click();
  await page.getByText("Output", { exact: true }).click();
  await asText(region("Nodes").locator("pre"));
  await link("Timeline").click();
  await shows(page.getByRole("table"), /copy succeeded.*echo succeeded.*fail failed/);
  await link("Statistics and dirty rows").click();
  await shows(region("Statistics"), "copy 2 1");
  await asText(region("Dirty rows"));
  for (const place of ["Today", "Tasks", "Runs", "Events"]) {
    await link(place, page.getByRole("navigation", { name: "Main" })).click();
    await shows(page.getByRole("heading", { level: 1 }), place);
    await asText(page.getByRole("main"));
  }
});
