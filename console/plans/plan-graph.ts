import { STATUSES } from "../client/choices.ts";
import type { Plan, Run } from "../client/types.ts";
import { counted } from "../design/words.ts";
import type { Card } from "../graph/card.tsx";
import type { Arrow } from "../graph/elements.ts";
import { inputTerms } from "./conditions.tsx";

export type Group = Plan["groups"][number];

/** The status among its tasks that most needs attention. It has not ended while a task has no run. */
export function groupStatus({ tasks }: Group): Run["status"] | null {
  const present = new Set(tasks.map(({ status }) => status));
  const worst = STATUSES.find((status) => present.has(status)) ?? null;
  return present.has(null) && (worst === "succeeded" || worst === "skipped") ? null : worst;
}

export const groupId = (plan: Plan, group: Group): string => `group:${plan.name}/${group.name}`;

/** The groups, and the inputs that they take from outside the plan. */
export function planGraph(plan: Plan): { cards: Card[]; arrows: Arrow[] } {
  const cards = new Map<string, Card>();
  const arrows: Arrow[] = [];
  const groupOfTask = new Map<string, string>();
  for (const group of plan.groups) {
    const id = groupId(plan, group);
    cards.set(id, {
      id,
      title: group.name,
      icon: "group",
      status: groupStatus(group),
      note: counted(group.tasks.length + group.hidden, "task"),
    });
    for (const { name } of group.tasks) groupOfTask.set(name, id);
  }
  for (const group of plan.groups) {
    for (const input of group.trigger?.after ?? []) {
      const { kind, name, sources } = input;
      const foreign = sources.find(({ project }) => project !== plan.project)?.project;
      const holder = kind === "task" && !foreign ? groupOfTask.get(name) : undefined;
      const id = holder ?? `${kind}:${name}`;
      const icon = kind === "task" ? undefined : kind;
      if (!cards.has(id)) cards.set(id, { id, title: name, icon, foreign, note: kind });
      arrows.push({
        from: id,
        to: groupId(plan, group),
        label: [holder && name, inputTerms(input)].filter(Boolean).join(", ") || undefined,
      });
    }
  }
  return { cards: [...cards.values()], arrows };
}
