import { expect, test } from "vitest";
import { folderTrees } from "./folders.ts";

const flat = (folders) =>
  folders.flatMap(({ project, path, count, children }) => [
    `${project}:${path} ${count}`,
    ...flat([...children.values()]),
  ]);

test("counts the tasks under each folder, also one that holds none of its own", () => {
  const trees = folderTrees([
    { project: "a", folder: "", count: 1 },
    { project: "a", folder: "marts/eu", count: 2 },
    { project: "a", folder: "marts/us", count: 4 },
    { project: "b", folder: "marts", count: 8 },
  ]);
  expect(flat(trees)).toEqual(["a: 7", "a:marts 6", "a:marts/eu 2", "a:marts/us 4", "b: 8", "b:marts 8"]);
});
