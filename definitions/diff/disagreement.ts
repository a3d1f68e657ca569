import { refuseOtherEnvironment, variablesInWords } from "../../rules/deploy/environment.ts";
import type { Manifest } from "../../rules/manifest.ts";
import { changesBetween } from "./changes.ts";

const CHANGES_SHOWN = 5;

export interface Disagreement {
  detail: string;
  fix: string;
}

/**
 * How a worker's declarations differ from the deployed ones, if the variables that they read may be the cause. Throws if
 * they are another environment's.
 */
export function disagreementOf(
  deployed: Manifest | undefined,
  { manifest, variablesRead }: { manifest: Manifest; variablesRead: string[] },
): Disagreement | undefined {
  refuseOtherEnvironment(deployed, manifest);
  if (!deployed || variablesRead.length === 0) return undefined;
  // Code is hashed from its text, which no variable changes.
  const withoutCode = ({ code: _code, tasks, ...rest }: Manifest): Manifest => ({
    ...rest,
    tasks: tasks.map(({ code: _own, ...task }) => task),
  });
  const changes = changesBetween(withoutCode(deployed), withoutCode(manifest), String);
  if (changes.length === 0) return undefined;
  const shown = changes.slice(0, CHANGES_SHOWN).map(({ kind, name }) => `${kind} "${name}"`);
  const more = changes.length > CHANGES_SHOWN ? ` and ${changes.length - CHANGES_SHOWN} more` : "";
  return {
    detail: `The declarations read ${variablesInWords(variablesRead)}, and here they differ from the deployed ones in ${shown.join(", ")}${more}.`,
    fix: "`tidegate deploy --dry-run` here shows how. Deploy this code with the same variables, or use environments().",
  };
}
