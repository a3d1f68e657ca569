import type { Duration } from "../../rules/manifest/duration.ts";
import { Declaration } from "./declaration.ts";
import type { SecretsProvider } from "./secrets.ts";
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
  /** Where secrets are looked for before the worker's environment: a function, or `secretFiles(folder)`. */
  secrets?: SecretsProvider | undefined;
  /** For how long a process uses the provider's answer before it asks again. By default `"30s"`, and at most a day. */
  secretsMaxAge?: Duration;
}

/** A project's settings, as `config` gives them. */
export class ConfigHandle extends Declaration {
  readonly kind = "config";
}

/** The project's settings: the default export of `tidegate.config.ts`. */
export function config(options: ConfigOptions): ConfigHandle {
  return new ConfigHandle("", options, siteOf(config));
}
