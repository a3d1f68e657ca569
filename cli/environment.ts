// What commands say and refuse about a project's environment.
import colors from "picocolors";
import { variablesInWords } from "../rules/deploy/environment.ts";
import type { Manifest } from "../rules/manifest.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Cli } from "./cli.ts";

/** What reaches an installation never falls back on `dev`. */
export function requireNamedEnvironment({ project, environment }: Manifest): void {
  if (!environment || process.env.TIDEGATE_ENV) return;
  throw new Refusal("invalid", `Project "${project}" has environments, and none is named.`, {
    fix: "Give --env, or set TIDEGATE_ENV.",
  });
}

/** Continues a project's name. */
export function inEnvironmentWords({ environment }: Manifest): string {
  return environment ? ` in the environment "${environment.name}"` : "";
}

export function warnOfEnvironment(cli: Cli, manifest: Manifest, variablesRead: string[]): void {
  const warn = (text: string): void => cli.warn(`${colors.yellow("warning:")} ${text}`);
  const { TIDEGATE_ENV } = process.env;
  if (TIDEGATE_ENV && !manifest.environment) {
    warn(`The project declares no environments, so "${TIDEGATE_ENV}" changes nothing.`);
  }
  if (variablesRead.length === 0) return;
  const read = `The declarations read ${variablesInWords(variablesRead)} as they load, so a deploy and its workers may disagree.`;
  warn(`${read} Declare differences with environments(), and read secrets inside nodes.`);
}
