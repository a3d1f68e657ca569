// Reads a person's name and groups from what the provider says of them.
import { personName } from "../../../rules/people.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { holderName } from "../shapes.ts";

const MAX_GROUPS = 5000;

export type Claims = Readonly<Record<string, unknown>>;

/** `sources` are the provider's answers, the newest first. */
export function nameIn(sources: Claims[], claim: string): string {
  const name = holderName.safeParse(sources.find((claims) => claims[claim] !== undefined)?.[claim]).data;
  if (name === undefined)
    throw new Refusal("forbidden", `The provider gave no "${claim}" of 1 to 255 characters to know you by.`, {
      fix: "An admin can ask for its scope in TIDEGATE_OIDC_SCOPES, or choose another TIDEGATE_OIDC_NAME_CLAIM.",
    });
  // Some providers let people type any address, and with it they would have its owner's grants.
  const verifies = ({ email, email_verified }: Claims): boolean => email === name && String(email_verified) === "true";
  if (claim === "email" && !sources.some(verifies))
    throw new Refusal("forbidden", `The provider has not verified the address ${name}.`, {
      fix: "Verify it there. If the provider never sends email_verified, an admin sets TIDEGATE_OIDC_NAME_CLAIM.",
    });
  return personName(name);
}

/** `undefined` if the claim is absent. One group may come as a string by itself. */
export function groupsIn(claims: Claims | undefined, claim: string): string[] | undefined {
  if (claims?.[claim] === undefined) return undefined;
  const groups = [claims[claim]].flat().flatMap((group) => holderName.safeParse(group).data ?? []);
  if (groups.length <= MAX_GROUPS) return groups;
  throw new Refusal("forbidden", `The provider lists over ${MAX_GROUPS} groups for you.`, {
    fix: "An admin can have it send only those that Tidegate needs.",
  });
}
