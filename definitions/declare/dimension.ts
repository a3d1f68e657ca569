import type { ListMembers } from "../../builtins/nodes/list/declare.ts";
import type { Duration } from "../../rules/manifest/duration.ts";
import { DimensionHandle } from "./partition.ts";
import type { ScheduleHandle } from "./schedule.ts";
import { siteOf } from "./site.ts";

/** What `dimension` takes. With neither `values` nor `list`, members come by the API alone. */
export interface DimensionOptions {
  values?: readonly (string | number)[];
  /** Gives all present members. It runs on a worker, as the task `NAME.list`. */
  list?: ListMembers;
  /** When `list` runs. By default every hour, and at the deploy that adds or changes it. */
  on?: ScheduleHandle;
  /** For one run of `list`. Default: ten minutes. */
  timeout?: Duration;
  resourceGroup?: string;
  description?: string;
}

/**
 * Declares something besides time by which work is split. Name it in the `per` of a task or an event.
 * @example const region = dimension("region", { values: ["eu", "us"] });
 */
export function dimension<const Name extends string>(
  name: Name,
  options: DimensionOptions = {},
): DimensionHandle<Name> {
  return new DimensionHandle(name, options, siteOf(dimension));
}
