import { type NodeCall, type NodeServices, Refusal } from "../../../extend.ts";
import type { ListSettings } from "./declare.ts";

export async function run({
  settings,
  context,
  services,
}: NodeCall<ListSettings>): ReturnType<NodeServices["listMembers"]> {
  const found: unknown = await settings.list(context);
  // Text is iterable too, and would make a member of each letter.
  if (typeof found !== "object" || found === null || !(Symbol.iterator in found)) {
    throw new Refusal("invalid", "The list did not give an array, so no member was changed.", {
      fix: 'Return all present members, as in ["a", "b"].',
    });
  }
  const values = [...(found as Iterable<unknown>)].map((value) => (typeof value === "bigint" ? String(value) : value));
  return services.listMembers(values);
}
