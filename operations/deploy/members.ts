// A change of members is committed as a deploy is: it makes a new catalog, which every process then reads.
import type { Catalog, Project } from "../../rules/catalog/catalog.ts";
import { projectNamed } from "../../rules/catalog/lookup.ts";
import { applyDeploy } from "../../rules/deploy/deploy.ts";
import { withMembers } from "../../rules/deploy/redeploy.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { type Member, type MemberUpdate, updatedMembers } from "../../rules/partitions/members.ts";
import { spansInWords } from "../../rules/partitions/spans.ts";
import { storing } from "../../store/declarations.ts";
import type { Services } from "../runtime/services.ts";
import { transact } from "../runtime/transact.ts";
import { pausedSchedules } from "./schedules.ts";

interface Plan {
  before: Catalog;
  now: number;
  after: Catalog;
  changed: Member[];
}

/** Gives the members that it changed. `check` may refuse, given the project as it is under the lock. */
export async function updateMembers(
  services: Services,
  { project, actor, reason, ...update }: MemberUpdate & { project: string; actor: string; reason?: string | undefined },
  check?: (project: Project) => void,
): Promise<Member[]> {
  const changesIn = (catalog: Catalog, now: number): ReturnType<typeof updatedMembers> => {
    check?.(projectNamed(catalog, project));
    return updatedMembers(projectNamed(catalog, project).deployment, update, now);
  };
  // Most lists change nothing, and need not take every project's lock to find that out.
  if (changesIn(await services.store.catalog(), Date.now()).changed.length === 0) return [];
  const paused = await pausedSchedules(services, project);

  // The transition is run several times with the same catalog and time, and planning is most of its cost.
  let plan: Plan | undefined;
  const transition = (ledger: Ledger): Plan => {
    const { catalog: before, now } = ledger;
    if (plan?.before !== before || plan.now !== now) {
      const { members, changed } = changesIn(before, now);
      plan = { before, now, changed, after: withMembers(before, projectNamed(before, project), members) };
    }
    applyDeploy(ledger, plan.after, project, paused);
    for (const { name: subject, spans } of plan.changed) {
      const details = { counts: spansInWords(spans), ...(reason && { reason }) };
      ledger.appended.audit.push({ at: now, project, actor, action: "members", taskId: null, subject, details });
    }
    return plan;
  };
  const { changed } = await transact(services, null, transition, (sql, { before, after, now }, revision) =>
    storing(sql, before, after, { id: revision + 1, project, at: now, actor, commit: null, membersOnly: true }),
  );
  return changed;
}
