import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../../../../definitions/load/scratch-folder.fixture.ts";
import { sync } from "../../../../test/support/data-nodes.ts";
import { memory } from "../../../../test/support/file-extensions.ts";

async function load(files, pattern, settings = () => ({})) {
  const folder = scratchFolder(files);
  const at = (path) => join(folder, path);
  const text = (path) => (existsSync(at(path)) ? readFileSync(at(path), "utf8") : undefined);
  const to = { csv: at("out/all.csv"), mode: "replace" };
  const attempt = await sync({ from: { csv: `${folder}/${pattern}` }, to, ...settings(at) });
  return { ...attempt, text, loaded: text("out/all.csv") };
}

test("files are read in the order of their names, each with its own layout, and hidden ones are left out", async () => {
  const files = {
    "in/b.csv": "Report\nName;ID\nBo;2\n",
    "in/a.csv": "id,name\n1,Ann\n",
    "in/c.csv": "id,name\n",
    "in/.d.csv": "id,name\n4,half",
    "in/e.csv.tmp": "id,name\n5,half",
    "in/f.csv/g.csv": "id,name\n6,deeper\n",
  };
  expect((await load(files, "in/*.csv")).loaded).toBe("id,name\n1,Ann\n2,Bo\n");
});

test("dirty rows name their file, and their line in it", async () => {
  const files = { "in/1/a.csv": "id\n1\n2\nx\n", "in/2/a.csv": "id\ny\n3\n" };
  const steps = (rows) => rows.schema(z.object({ id: z.number() }));
  const dirtyRows = (at) => ({ csv: at("dirty.csv") });
  const { error, text } = await load(files, "in/*/a.csv", (at) => ({
    steps,
    tolerance: { rows: 1 },
    dirtyRows: dirtyRows(at),
  }));
  expect(error.message).toContain('Line 4 of 1/a.csv: id: "x"');
  expect(text("dirty.csv")).toMatch(/^file,line,reason,row\n1\/a.csv,4,.*\n2\/a.csv,2,.*\n$/);
});

test("one file's dates do not settle another's", async () => {
  const steps = (rows) => rows.schema(z.object({ day: z.iso.date() }));
  const files = { "a.csv": "day\n13/02/2027\n", "b.csv": "day\n01/02/2027\n" };
  const { error } = await load(files, "*.csv", () => ({ steps }));
  expect(error.message).toMatch(/In b.csv: .*line 2: "01\/02\/2027".*dateOrder/);
  const settled = await load({ ...files, "b.csv": "day\n01/02/2027\n01/13/2027\n" }, "*.csv", () => ({ steps }));
  expect(settled.loaded).toBe("day\n2027-02-13\n2027-01-02\n2027-01-13\n");
});

test.each([
  [
    { "a.csv": "id,name\n1,a\n", "b.csv": "id,note\n2,b\n" },
    "*.csv",
    /b.csv does not have the columns of .*a.csv: it lacks "name", has "note"/,
  ],
  [{ "a.csv": "id\n1\n", "b.csv": "<html>" }, "*.csv", /b.csv: the file is an HTML/],
  [{ "a.txt": "id\n1\n" }, "*.csv", /No file matches/],
  [{}, "absent/*.csv", /No file matches/],
  [{ "in/a.csv": "id\n1\n" }, "*/*.csv", /also matches .*all.csv, which this sync writes/],
])("nothing is loaded: %#", async (files, pattern, message) => {
  const { error, loaded } = await load(files, pattern);
  expect([error.message, loaded]).toEqual([expect.stringMatching(message), undefined]);
});

test("a file that goes after it was listed fails the load", async () => {
  const { error } = await load({ "a.csv": "id\n1\n", "b.csv": "id\n2\n" }, "*.csv", (at) => ({
    steps: (rows) => rows.filter(() => !rmSync(at("b.csv"))),
  }));
  expect(error.message).toContain("b.csv does not exist");
});

test("patterns that cannot work are refused", async () => {
  const to = { csv: "out.csv", mode: "replace" };
  await expect(sync({ from: { csv: "in/**/a.csv" }, to })).rejects.toThrow("once for each level");
  await expect(sync({ from: { csv: "*/../a.csv" }, to })).rejects.toThrow('has ".."');
  await expect(sync({ from: { csv: "a.csv" }, to: { ...to, csv: "*.csv" } })).rejects.toThrow("Name one file");
  const { error } = await sync({ from: { csv: "*.csv", storage: memory({ bucket: "b" }) }, to });
  expect(error.message).toContain("cannot list its files");
});
