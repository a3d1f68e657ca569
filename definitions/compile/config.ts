import { z } from "zod";
import { delaySchema } from "../../rules/manifest/duration.ts";
import { nameSchema, poolsSchema } from "../../rules/manifest/values.ts";
import { DAY } from "../../rules/time/days.ts";
import type { ConfigHandle } from "../declare/config.ts";
import { optionOf } from "../declare/declaration.ts";
import type { SecretsProvider, SecretsSource } from "../declare/secrets.ts";
import { codeSchema } from "../options/computed.ts";
import { compareText } from "../options/faults.ts";
import { readOptions } from "../options/read-options.ts";
import { zoneSchema } from "../options/values.ts";
import type { Compilation } from "./compilation.ts";
import { type Defaults, taskDefaults } from "./task-defaults.ts";

const SECRETS_MAX_AGE_MS = 30_000;

const configOptions = z.strictObject({
  project: nameSchema.optional(),
  timeZone: zoneSchema.optional(),
  pools: poolsSchema.optional(),
  defaults: taskDefaults.optional(),
  secrets: codeSchema<SecretsProvider>().optional(),
  secretsMaxAge: delaySchema.refine((ms) => !(ms > DAY), "is over the limit of a day.").optional(),
});

/** Sets the compilation's project and zone. */
export function compileConfig(
  [config, ...others]: ConfigHandle[],
  compilation: Compilation,
): { pools: Record<string, number>; defaults: Defaults; secrets?: SecretsSource | undefined } {
  for (const other of others) compilation.reporter(other.site, "config")("a project has one, in tidegate.config.ts.");
  if (!config) return { pools: {}, defaults: {} };
  const options = readOptions(configOptions, config.options, compilation.reporter(config.site, "config"));
  compilation.project = options.project ?? compilation.project;
  compilation.timeZone = options.timeZone ?? compilation.timeZone;
  // Faulty pools still count as declared, so that the tasks in them are not blamed too.
  const pools = Object.keys(optionOf(config.options, "pools") ?? {}).sort(compareText);
  return {
    pools: Object.fromEntries(pools.map((name) => [name, options.pools?.[name] ?? 1])),
    defaults: options.defaults ?? {},
    secrets: options.secrets && { provider: options.secrets, maxAgeMs: options.secretsMaxAge ?? SECRETS_MAX_AGE_MS },
  };
}
