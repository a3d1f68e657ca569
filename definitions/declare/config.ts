import { Declaration } from "./declaration.ts";
import { siteOf } from "./site.ts";
import type { TaskDefaults } from "./task.ts";

/** What `config` takes. */
export interface ConfigOptions {
  /** By default `"default"`. */
  project?: string;
  /** By default `"UTC"`, never the host's. */
  timeZone?: string;
  /** How many runs may go at once, by pool name. */
  pools?: Record<string, number>;
  /** For every task that does not set its own. */
  defaults?: TaskDefaults;
}

/** A project's settings, as `config` gives them. */
export class ConfigHandle extends Declaration {
  readonly kind = "config";
}

/** The project's settings: the default export of `tidegate.config.ts`. */
export function config(options: ConfigOptions): ConfigHandle {
  return new ConfigHandle("", options, siteOf(config));
}
