// Keeps one environment's declarations out of another's installation.
import type { Manifest } from "../manifest.ts";
import { Refusal } from "../refusal.ts";

type Placed = Pick<Manifest, "project" | "environment">;

const VARIABLES_SHOWN = 5;

export function environmentInWords(name: string | undefined): string {
  return name === undefined ? "no environment" : `the environment "${name}"`;
}

export function variablesInWords(names: readonly string[]): string {
  const more = names.length > VARIABLES_SHOWN ? ` and ${names.length - VARIABLES_SHOWN} more` : "";
  return names.slice(0, VARIABLES_SHOWN).join(", ") + more;
}

/** A project that was deployed with no environment may take any. */
export function refuseOtherEnvironment(deployed: Placed | undefined, { project, environment }: Placed): void {
  const was = deployed?.environment?.name;
  if (was === undefined || was === environment?.name) return;
  const here = `Here project "${project}" is deployed with ${environmentInWords(was)}`;
  throw new Refusal("conflict", `${here}, and these declarations have ${environmentInWords(environment?.name)}.`, {
    fix: `Check the address, or give --env ${was}. If the installation is to change, run \`tidegate deploy --change-env\`.`,
  });
}
