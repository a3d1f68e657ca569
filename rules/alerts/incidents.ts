// An incident is the trouble of one period of a task, from its first notice until that period succeeds.
import type { Task } from "../catalog/catalog.ts";
import { nameFrom } from "../catalog/lookup.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Incident, Notice, Run } from "../ledger/records.ts";
import { listenersOf, noticeOf } from "./notices.ts";

/** A channel, by its project and name. */
type Audience = Pick<Incident, "project" | "channel">;

/** A task that may drop periods, and that nothing waits for, is well again when any period succeeds. A poll is one. */
function periodOfIncident({ spec, dependants }: Task, period: string): string {
  return dependants.length === 0 && (spec.overlap === "skip" || spec.overlap === "newest") ? "" : period;
}

function incidentsOf(ledger: Ledger, task: Task, period: string): Incident[] {
  return ledger.incidents.by.period.list(task.id, periodOfIncident(task, period));
}

function incidentFor(ledger: Ledger, task: Task, period: string, { project, channel }: Audience): Incident | undefined {
  return incidentsOf(ledger, task, period).find((each) => each.project === project && each.channel === channel);
}

/** Whether the channel's service keeps incidents open until they are resolved. */
function keepsIncidents({ catalog }: Ledger, { project, channel }: Audience): boolean {
  const channels = catalog.projects.get(project)?.deployment.channels ?? [];
  return channels.some(({ name, incidents }) => name === channel && incidents);
}

export function wasTold(ledger: Ledger, task: Task, period: string, audience: Audience): boolean {
  return incidentFor(ledger, task, period, audience)?.told ?? false;
}

/** Queues a notice about the trouble of `task`. `awaitsRecovery` says that its channel also wants to hear of the end. */
export function tellOfTrouble(
  ledger: Ledger,
  task: Task,
  period: string,
  notice: Notice,
  awaitsRecovery: boolean,
): void {
  const { key } = openIncident(ledger, task, period, notice, {
    told: true,
    awaitsRecovery: awaitsRecovery || keepsIncidents(ledger, notice),
  });
  ledger.appended.notices.push({ ...notice, incident: key });
}

/** Queues a task's notices about its own trouble. Channels that listen only for `recovered` will hear of its end. */
export function tellOfOwnTrouble(ledger: Ledger, task: Task, period: string, notices: Notice[]): void {
  for (const notice of notices) tellOfTrouble(ledger, task, period, notice, false);
  for (const { channel } of listenersOf(task, ["recovered"]))
    openIncident(ledger, task, period, { project: task.project, channel }, { told: false, awaitsRecovery: true });
}

function openIncident(
  ledger: Ledger,
  task: Task,
  period: string,
  { project, channel }: Audience,
  { told, awaitsRecovery }: Pick<Incident, "told" | "awaitsRecovery">,
): Incident {
  const known = incidentFor(ledger, task, period, { project, channel });
  if (known) {
    ledger.incidents.update(known, {
      told: told || known.told,
      awaitsRecovery: awaitsRecovery || known.awaitsRecovery,
    });
    return known;
  }
  const own = periodOfIncident(task, period);
  return ledger.incidents.insert({
    taskId: task.id,
    period: own,
    project,
    channel,
    key: `${task.project}/${task.name}/${own}`,
    told,
    awaitsRecovery,
    openedAt: ledger.now,
  });
}

/** Ends the incidents that this success mends, and gives the channels of its own project that it told. */
export function tellOfRecovery(ledger: Ledger, task: Task, run: Run): string[] {
  const told: string[] = [];
  // A deploy may have changed whether the task's incidents go by period.
  const { period: byPeriod } = ledger.incidents.by;
  for (const incident of [...byPeriod.list(task.id, run.period), ...byPeriod.list(task.id, "")]) {
    const { project, channel, key } = incident;
    ledger.incidents.delete(incident);
    if (!incident.awaitsRecovery) continue;
    // To the service, all the partitions of a period are one incident, which lasts until the last has recovered.
    const isShared = task.partition !== null && keepsIncidents(ledger, incident);
    if (isShared && ledger.incidents.by.key.find(key, channel, (other) => other.project === project)) continue;
    const text = run.startedAt === null ? (run.reason ?? "") : `Run ${run.number} succeeded.`;
    const notice = noticeOf(ledger, task, { channel, kind: "recovered" }, run, "recovered", text);
    const title = `${nameFrom(project, task)} ${run.period} recovered`;
    ledger.appended.notices.push({ ...notice, project, title, incident: key });
    if (project === task.project) told.push(channel);
  }
  return told;
}
