import { inspect } from "node:util";
import { type NodeCall, Refusal } from "../../../extend.ts";
import type { BranchSettings } from "./declare.ts";

export async function run({ settings, context }: NodeCall<BranchSettings>): Promise<string> {
  const chosen = await settings.choose(context);
  if (!settings.cases.includes(chosen)) {
    throw new Refusal("invalid", `choose returned ${inspect(chosen)}, which is not a case.`, {
      fix: `Return one of ${settings.cases.map((name) => `"${name}"`).join(", ")}.`,
    });
  }
  context.log(`Chose "${chosen}".`);
  return chosen;
}
