import { z } from "zod";
import { defineStorage } from "../../../extend.ts";

const NOT_LOCAL = "Give a path on the worker, or a storage that reaches it.";
const FAULTS: [RegExp, string][] = [
  [/^\s*file:\//i, "is a URL. Write the path alone, such as /data/orders.csv."],
  // A path that went through path.join() has one slash left.
  [
    /(^\s*|\/)[a-z][a-z\d+.-]+:\/\/|^\s*[a-z][a-z\d+.-]+:\//i,
    `is a URL, not a file on the worker's disk. ${NOT_LOCAL}`,
  ],
  [/^[\w.-]+@[\w.-]+:|^\\\\/, `names another machine. ${NOT_LOCAL}`],
  [/^~\/|^\$\{?\w+\}?\//, "starts with something that only a shell expands. Write the folder in full."],
];

/** The worker's own disk. A relative path starts at the declaring file's folder. */
export const localDisk = defineStorage({
  name: "local",
  options: z.strictObject({}),
  pathFault: (path) => FAULTS.find(([pattern]) => pattern.test(path))?.[1],
  load: () => import("./run.ts"),
});
