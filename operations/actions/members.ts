import type { Project } from "../../rules/catalog/catalog.ts";
import { projectNamed } from "../../rules/catalog/lookup.ts";
import { type MemberChange, memberValue } from "../../rules/partitions/members.ts";
import { Refusal } from "../../rules/refusal.ts";
import { readKey } from "../../rules/time/period.ts";
import type { Scope } from "../access/scope.ts";
import { updateMembers } from "../deploy/members.ts";
import { findDimension, memberView } from "../queries/dimensions.ts";
import { atField } from "../queries/match-runs.ts";
import type { MembersRequest, MemberView } from "../queries/shapes/partitions.ts";

export async function changeMembers(
  scope: Scope,
  name: string,
  { members, ...one }: MembersRequest,
): Promise<{ changed: MemberView[] }> {
  const { caller, services } = scope;
  const { project, name: dimension } = findDimension(scope, name);
  if (members ? Object.keys(one).length > 0 : one.value === undefined)
    throw new Refusal("invalid", 'Give either "value", or "members".', { field: "value" });
  const changes = (members ?? [one]).map(
    ({ value, from, through }): MemberChange => ({
      value: memberValue(value),
      from: dateGiven(from, "from"),
      through: dateGiven(through, "through"),
    }),
  );
  // A member starts and stops the runs of every task that has its dimension.
  const check = ({ tasks }: Project): void => {
    if ([...tasks.values()].every((task) => !task.spec.per?.includes(dimension) || caller.may(task))) return;
    throw new Refusal("forbidden", `Token "${caller.name}" may not change the members of "${dimension}".`, {
      fix: "Tasks outside its folders have that dimension.",
    });
  };
  const changed = await updateMembers(services, { project, actor: caller.name, dimension, changes }, check);
  return { changed: changed.map((member) => memberView(projectNamed(scope.catalog, project), member)) };
}

function dateGiven(text: string | null | undefined, field: string): string | null | undefined {
  try {
    return typeof text === "string" ? readKey(text, "day", "UTC") : text;
  } catch (error) {
    throw atField(error, field);
  }
}
