import { worstOf } from "../../rules/why/states.ts";
import type { Plan } from "../client/types.ts";
import { counted } from "../design/words.ts";
import type { Card } from "../graph/card.tsx";
import type { Arrow } from "../graph/elements.ts";
import { standingNote } from "../graph/standing.ts";
import { inputTerms } from "./conditions.tsx";

export type Group = Plan["groups"][number];

export const groupId = (plan: Plan, group: Group): string => `group:${plan.name}/${group.name}`;

/** The token may see none of its tasks, so how it stands is not known. */
export const isHidden = ({ tasks, hidden }: Group): boolean => tasks.length === 0 && hidden > 0;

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
      status: isHidden(group) ? undefined : group.state,
      note: group.window ? standingNote(group) : counted(group.tasks.length + group.hidden, "task"),
    });
    for (const { name } of group.tasks) groupOfTask.set(name, id);
  }
  const groupIds = new Set(cards.keys());
  for (const group of plan.groups) {
    for (const [index, input] of (group.trigger?.after ?? []).entries()) {
      const { kind, name, sources } = input;
      const foreign = sources.find(({ project }) => project !== plan.project)?.project;
      const holder = kind === "task" && !foreign ? groupOfTask.get(name) : undefined;
      const id = holder ?? `${kind}:${name}`;
      const icon = kind === "task" ? undefined : kind;
      const standing = group.inputs[index];
      if (!groupIds.has(id) && standing) {
        // An input that several groups wait for shows the worst of what they need.
        const { state } = standing;
        const shown = cards.get(id)?.status as typeof state | undefined;
        const isWorse = !shown || (state && worstOf([{ state: shown }, { state }])?.state !== shown);
        if (isWorse)
          cards.set(id, { id, title: name, icon, foreign, status: state ?? undefined, note: standingNote(standing) });
      }
      arrows.push({
        from: id,
        to: groupId(plan, group),
        label: [holder && name, inputTerms(input)].filter(Boolean).join(", ") || undefined,
      });
    }
  }
  return { cards: [...cards.values()], arrows };
}
