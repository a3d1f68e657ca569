// What a deploy may not do to other projects, or to tasks that the deployer may not touch.
import type { Catalog, Task, Trigger } from "../catalog/catalog.ts";
import { checkTriggers } from "../catalog/check-triggers.ts";
import { nameFrom, projectNamed } from "../catalog/lookup.ts";
import { Refusal } from "../refusal.ts";
import { changesReaching } from "./code.ts";
import { digest } from "./digest.ts";

const FAULTS_SHOWN = 20;

export function refuseBrokenLinks(before: Catalog, after: Catalog, name: string, now: number): void {
  const touched = new Set([name, ...(before.projects.get(name)?.linked ?? []), ...projectNamed(after, name).linked]);
  const faults = [...touched].flatMap((project) => {
    const known = new Set(project === name ? [] : faultsOf(before, project, now));
    return faultsOf(after, project, now).filter((fault) => !known.has(fault));
  });
  if (faults.length === 0) return;
  throw new Refusal(
    "conflict",
    `The deploy would break these, so nothing was changed:\n${faults.slice(0, FAULTS_SHOWN).join("\n")}`,
    {
      fix: "Deploy what they wait for first, or take the link out of the other project first.",
    },
  );
}

function faultsOf(catalog: Catalog, name: string, now: number): string[] {
  const project = projectNamed(catalog, name);
  const faults = checkTriggers(catalog, name, now).map(({ trigger, message }) => `${name}/${trigger}: ${message}`);
  for (const trigger of project.triggers.values()) {
    for (const { task, event } of trigger.sources) {
      const input = task ?? event;
      if (input.absent)
        faults.push(
          `${name}/${trigger.name} waits for ${task ? "task" : "event"} ${input.project}/${input.name}, which would not be deployed.`,
        );
    }
  }
  for (const task of project.tasks.values()) {
    for (const { invokes } of task.spec.nodes) {
      if (invokes && !catalog.projects.get(invokes.project)?.tasks.has(invokes.name)) {
        faults.push(`${name}/${task.name} invokes ${invokes.project}/${invokes.name}, which would not be deployed.`);
      }
    }
  }
  return faults;
}

/** A deployer who is limited to some tasks may not change another's, nor anything that decides when another's runs. */
export function refuseOthersChanges(before: Catalog, after: Catalog, name: string, may: (task: Task) => boolean): void {
  // Tasks of linked projects may wait for this one's events.
  const projects = before.projects.get(name)?.linked ?? [name];
  const [was, will] = [before, after].map(
    (catalog) => new Map(projects.flatMap((project) => [...shapesOf(catalog, project)])),
  ) as [Map<number, string>, Map<number, string>];
  const reachesChange = changedCode(before, after, name);
  for (const id of new Set([...was.keys(), ...will.keys()])) {
    const other = [before, after].map(({ tasks }) => tasks.get(id)).find((task) => task && !task.removed && !may(task));
    if (other && (was.get(id) !== will.get(id) || reachesChange(other))) {
      throw new Refusal(
        "forbidden",
        `The deploy changes task "${nameFrom(name, other)}", or a helper, group, schedule or event that it uses, and this token may not.`,
        {
          fix: "Deploy with a token that covers its folder.",
        },
      );
    }
  }
}

/**
 * The deployer supplies a task's hash and could keep it unchanged, so the code that the task reaches is compared too.
 */
function changedCode(before: Catalog, after: Catalog, name: string): (task: Task) => boolean {
  const [olds = [], news = []] = [before, after].map(({ projects }) => projects.get(name)?.deployment.code);
  const kept = new Set(news.map(digest));
  const changed = olds.filter((piece) => !kept.has(digest(piece))).map((piece) => piece.name);
  const causesOf = changesReaching(changed, olds);
  return (task) => task.project === name && causesOf(task.spec).length > 0;
}

function shapesOf(catalog: Catalog, name: string): Map<number, string> {
  const project = catalog.projects.get(name);
  if (!project) return new Map();
  const { plans, pools, channels, timeZone, firing, dimensions, environment } = project.deployment;
  const triggers = new Map<Trigger, string>();
  for (const trigger of project.triggers.values()) {
    const schedules = trigger.spec.on.map((schedule) => project.schedules.get(schedule)?.spec);
    triggers.set(
      trigger,
      digest([trigger.spec, schedules, trigger.sources.map(({ event, input }) => [event?.spec, input.window])]),
    );
  }
  const groups = new Map<string, string[]>();
  for (const plan of plans) {
    for (const group of plan.groups) {
      const shape = digest([plan.name, group]);
      for (const task of group.tasks) groups.set(task, [...(groups.get(task) ?? []), shape]);
    }
  }
  return new Map(
    [...project.tasks.values()].map(({ id, version, spec, triggers: own }) => {
      const told = channels.filter((channel) => spec.notify.some((each) => each.channel === channel.name));
      const per = dimensions?.filter(({ name }) => spec.per?.includes(name)) ?? [];
      const shared = [timeZone, firing, environment?.name, spec.pool && pools[spec.pool], told, per];
      return [id, digest([version, own.map((trigger) => triggers.get(trigger.base)), groups.get(spec.name), shared])];
    }),
  );
}
