import { posix } from "node:path";
import { z } from "zod";
import { type Argument, argumentsSchema, computedSchema, defineNodeKind } from "../../../extend.ts";
import { environmentOptions } from "../script/declare.ts";

const selection = computedSchema(z.union([z.string(), z.array(z.string())]), "text or a list of texts");
const text = z.string().min(1);

const options = z.object({
  /** The folder of `dbt_project.yml`, relative to the declaring file. */
  project: text,
  command: z.enum(["build", "run", "test", "seed", "snapshot"]).default("build"),
  /** What to build, in dbt's own syntax. By default the whole project. */
  select: selection.optional(),
  exclude: selection.optional(),
  /** A name from `selectors.yml`, in place of `select` and `exclude`. */
  selector: text.optional(),
  /** More variables, besides `period`, `period_start`, `period_end` and `partition`. */
  vars: argumentsSchema.optional(),
  /** The target in `profiles.yml`. */
  target: computedSchema(text, "text").optional(),
  /** More of dbt's flags, such as `["--threads", 8]`. */
  args: computedSchema(z.array(z.custom<Argument>()), "a list").optional(),
  /** A name on the worker's `PATH`, or a path relative to the project. */
  executable: text.default("dbt"),
  ...environmentOptions,
});

export type DbtSettings = z.output<typeof options>;

/** What a dbt node gives. It covers all the node's attempts. */
export type DbtOutput = {
  /** The unique ids of the models, seeds and snapshots that were built. */
  built: string[];
  /** How many tests ran. */
  tests: number;
  /** The unique ids of the tests that warned. */
  warned: string[];
};

/**
 * A kind of node that runs dbt once for the run's period, shows each model and test, and retries only what failed.
 *
 * @example
 * ```ts
 * task("marts", { nodes: (node) => node.use(dbt)("build", { project: "../dbt", select: "tag:daily" }) });
 * ```
 */
export const dbt = defineNodeKind({
  name: "dbt",
  options,
  check({ project, select, exclude, selector }, context) {
    context.readFile(posix.join(project, "dbt_project.yml"));
    if (selector && (select !== undefined || exclude !== undefined)) {
      context.fault("dbt ignores select and exclude when it has a selector. Give one or the other.");
    }
  },
  load: () => import("./run.ts"),
});
