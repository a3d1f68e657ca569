import { inspect } from "node:util";
import type { BranchSettings } from "../../definitions/kinds/branch.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { NodeCall } from "./runner.ts";

export async function runBranch({ settings, context }: NodeCall<BranchSettings>): Promise<string> {
  const chosen = await settings.choose(context);
  if (!settings.cases.includes(chosen)) {
    throw new Refusal("invalid", `choose returned ${inspect(chosen)}, which is not a case.`, {
      fix: `Return one of ${settings.cases.map((name) => `"${name}"`).join(", ")}.`,
    });
  }
  context.log(`Chose "${chosen}".`);
  return chosen;
}
