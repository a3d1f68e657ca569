import { event, schedule, task } from "tidegate";
import { expect, test } from "vitest";
import { compile } from "../compile/compile.ts";
import * as warehouse from "../compile/warehouse.fixture.ts";
import { diffManifests } from "./diff-manifests.ts";
import { renderMarkdown } from "./render-markdown.ts";
import { renderMermaid } from "./render-mermaid.ts";
import { renderText } from "./render-text.ts";

const NOW = Date.parse("2027-03-01T15:00:00Z");
const run = () => null;
const manifestOf = (...declarations) => compile(declarations).manifest;
const example = manifestOf(Object.values(warehouse));
const edited = (...pairs) => JSON.parse(pairs.reduce((json, [a, b]) => json.replaceAll(a, b), JSON.stringify(example)));
const headlines = ({ changes }) => changes.map(({ kind, name, change }) => `${kind} ${name} ${change}`);
const dailyAt = (at) => manifestOf(task("a", { on: schedule("s", { every: "day", at }), run }));

test("a manifest whose keys were reordered in storage is unchanged", () => {
  const reverse = (_key, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  expect(renderText(diffManifests(JSON.parse(JSON.stringify(example), reverse), example, NOW))).toBe("No changes.");
});

test("a changed node reaches everything downstream, and changes no run", () => {
  const diff = diffManifests(example, edited(["merge(", "upsert("]), NOW);
  expect(headlines(diff)).toEqual(["node ods-orders/load changed"]);
  expect(diff.downstream).toEqual(["dm-revenue", "dw-sales", "month-end"]);
  expect(diff.runs.tasks).toEqual([]);
  expect(renderText(diff)).toMatch(/^ +\+.*upsert\(/m);
  expect(renderMermaid(diff)).toContain('v0["ods-orders (changed)"]:::changed\n  v1[["group warehouse/DW"]]');
  expect(diff.graph.edges).toContainEqual({ from: 0, to: 1 });
});

test("a new owner reaches nothing", () => {
  const diff = diffManifests(example, edited(["data-platform", "sales"]), NOW);
  expect(diff.changes).toMatchObject([{ fields: [{ field: "owner", before: "data-platform", after: "sales" }] }]);
  expect(diff.downstream).toEqual([]);
});

test("a renamed task or group is one change, and keeps its runs", () => {
  const after = edited(["dw-sales", "sales"], ['ODS"', 'Raw"']);
  after.tasks.find(({ name }) => name === "sales").renamedFrom = "dw-sales";
  const diff = diffManifests(example, after, NOW);
  expect(headlines(diff)).toEqual(["group warehouse/Raw renamed", "task sales renamed"]);
  expect(diff.runs.tasks).toEqual([]);
});

test("a holiday loses a run in every layer", () => {
  const { runs } = diffManifests(example, edited(["2027-05-03", "2027-03-10"]), NOW);
  expect(runs).toMatchObject({ gained: 0, lost: 4, moved: 0 });
  expect(runs.tasks[0]).toMatchObject({ task: "dm-revenue", lost: { periods: ["2027-03-10"] } });
});

test("a new time does not repeat today's run, and loses it if that time has passed", () => {
  expect(diffManifests(dailyAt("06:00"), dailyAt("18:00"), NOW).runs).toMatchObject({ gained: 0, lost: 0, moved: 30 });
  expect(diffManifests(dailyAt("18:00"), dailyAt("06:00"), NOW).runs).toMatchObject({ gained: 0, lost: 1, moved: 29 });
});

test("a new project gains its runs, except those that cannot be foreseen", () => {
  const queued = task("queued", { after: event("queue"), run });
  const hourly = task("hourly", { on: schedule("s", { every: "hour" }), run });
  const after = manifestOf(task("follower", { after: queued, run }), task("manual", { run }), hourly);
  expect(diffManifests(null, after, NOW).runs.tasks).toMatchObject([{ task: "hourly", gained: { count: 720 } }]);
  expect(diffManifests(after, manifestOf(), NOW).runs.lost).toBe(720);
});

test("Markdown keeps users' text as text, and fits a comment", () => {
  const markdown = renderMarkdown(
    diffManifests(example, edited(["data-platform", "<b>@all</b> [x](y)"], ["merge(", "```("]), NOW),
  );
  expect(markdown).toContain("\\<b\\>@&#8203;all\\</b\\> \\[x\\](y)");
  expect(markdown).toContain("````diff");
  const many = manifestOf(Array.from({ length: 2000 }, (_, index) => task(`${index}`.padEnd(60, "_"), { run })));
  expect(renderMarkdown(diffManifests(null, many, NOW)).length).toBeLessThan(65_536);
});
