import type { Project } from "../../rules/catalog/catalog.ts";
import { projectNamed } from "../../rules/catalog/lookup.ts";
import { type MemberChange, memberValue } from "../../rules/partitions/members.ts";
import { Refusal } from "../../rules/refusal.ts";
import { readKey } from "../../rules/time/period.ts";
import { type Scope, seeing } from "../access/scope.ts";
import { updateMembers } from "../deploy/members.ts";
import { findDimension, memberView } from "../queries/dimensions.ts";
import { atField } from "../queries/match-runs.ts";
import type { MembersRequest, MemberView } from "../queries/shapes/partitions.ts";

export async function changeMembers(
  scope: Scope,
  name: string,
  { members, reason, ...one }: MembersRequest,
): Promise<{ changed: MemberView[] }> {
  const { caller, services } = scope;
  const { project, name: dimension } = findDimension(seeing(scope), name);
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
    const having = [...tasks.values()].filter((task) => task.spec.per?.includes(dimension));
    if (caller.hasAllOf(project) || (having.length > 0 && having.every(caller.may))) return;
    throw new Refusal("forbidden", `${caller.title} may not change the members of "${dimension}".`, {
      fix: "That takes the right to operate every task that has the dimension.",
    });
  };
  const changed = await updateMembers(services, { project, actor: caller.name, reason, dimension, changes }, check);
  return { changed: changed.map((member) => memberView(projectNamed(scope.catalog, project), member)) };
}

function dateGiven(text: string | null | undefined, field: string): string | null | undefined {
  try {
    return typeof text === "string" ? readKey(text, "day", "UTC") : text;
  } catch (error) {
    throw atField(error, field);
  }
}
